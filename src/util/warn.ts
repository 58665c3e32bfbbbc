import { nodeProcess } from './process.js';

/** Tells the program's developer of a problem that is no reason to throw: through Node's warnings, or the console. */
export function warn(message: string): void {
  const found = nodeProcess();
  if (found?.emitWarning) found.emitWarning(message);
  else console.warn(message);
}
