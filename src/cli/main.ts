import { CommanderError } from 'commander';
import { ConvopackError } from '../errors.js';
import { PipeClosed, systemCauseOf } from '../io/output.js';
import { createProgram } from './program.js';
import { safe, say } from './terminal.js';

/** Whatever a user can cause gets one line. Anything else is a bug, and keeps its stack. */
function exitCodeFor(error: unknown): number {
  if (error instanceof PipeClosed) return 0;
  if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : 2;
  const { path } = error as NodeJS.ErrnoException;
  const cause = error instanceof ConvopackError ? error.message : systemCauseOf(error);
  if (cause === undefined) throw error;
  say(`convopack: ${safe(path ? `${path}: ${cause}` : cause)}`);
  return 2;
}

createProgram(process.argv[2])
  .parseAsync()
  .catch((error) => {
    process.exitCode = exitCodeFor(error);
  });
