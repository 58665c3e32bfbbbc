/** Settings of V8 that suit large input. They change how soon work is done, and never its result. */
import { createRequire } from 'node:module';
import { lazy } from '../util/collections.js';

// A small input needs none of this, so the module is not loaded at start-up.
export const builtin = lazy(() => createRequire(import.meta.url));
export const v8 = lazy((): typeof import('node:v8') => builtin()('node:v8'));

/** Sets flags that V8 has up to version 12, which is Node 22's. It complains on standard error of one that it lacks. */
export function setKnownFlags(...flags: string[]): void {
  if (Number.parseInt(process.versions.v8, 10) <= 12) for (const flag of flags) v8().setFlagsFromString(flag);
}

/**
 * Has the optimizing compiler copy less code. Each thread optimizes some hundreds of functions for itself, which takes
 * a third of a run of a few seconds. These flags may change while a function is being compiled, unlike
 * `--max-inlined-bytecode-size`, which would then abort the process.
 */
export const compileLess = lazy(() =>
  setKnownFlags(
    '--max-inlined-bytecode-size-cumulative=200',
    '--no-turbo-inline-array-builtins',
    '--no-turbo-loop-peeling',
  ),
);
