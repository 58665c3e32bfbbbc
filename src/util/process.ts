/** What the library uses of Node's `process` where there is one. */
interface NodeProcess {
  versions?: { node?: string };
  env?: Record<string, string | undefined>;
  emitWarning?(message: string): void;
  getBuiltinModule?(name: string): object | undefined;
  nextTick?(callback: () => void): void;
}

/** Next's edge runtime has a `process` too, whose methods all throw. It is told apart by having no version. */
export function nodeProcess(): NodeProcess | undefined {
  const found = (globalThis as { process?: NodeProcess }).process;
  return found?.versions?.node ? found : undefined;
}
