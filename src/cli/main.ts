import { CommanderError } from 'commander';
import { readVocabulary } from '../node/assets.js';
import { useNodeCodec } from '../node/codec.js';
import { useNodeHeap } from '../node/heap.js';
import { PipeClosed, systemCauseOf } from '../node/output.js';
import { ISOLATED } from '../node/threads/job.js';
import { provideVocabularies } from '../tokens/encodings.js';
import { ConvopackError } from '../util/errors.js';
import { withDefaultCount } from './commands/pack.js';
import { createProgram } from './program.js';
import { safe, say } from './terminal.js';

provideVocabularies(readVocabulary);
useNodeCodec();

/** What a user can cause gets one line, and a bug its stack. Neither exits 1, which would say that the run was whole. */
function exitCodeFor(error: unknown): number {
  if (error instanceof PipeClosed) return error.exitCode;
  if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : 2;
  const { path } = error as NodeJS.ErrnoException;
  const cause = error instanceof ConvopackError ? error.message : systemCauseOf(error);
  if (cause === undefined) console.error(error);
  else say(`convopack: ${safe(path ? `${path}: ${cause}` : cause)}`);
  return 2;
}

async function main(): Promise<void> {
  if (process.env[ISOLATED]) return (await import('./isolated.js')).workOnOneChunk();
  useNodeHeap();
  await createProgram().parseAsync(withDefaultCount(process.argv));
}

main().catch((error) => {
  process.exitCode = exitCodeFor(error);
});
