/** The CLI as the process that works on one large chunk. It may run out of heap, which its parent then reports. */
import { createContext } from '../context.js';
import type { Context } from '../model/context.js';
import { loadExtras } from '../node/extras.js';
import { answerParent } from '../node/threads/isolate.js';
import { type Job, type Outcome, perform } from '../node/threads/job.js';
import { COMMANDS } from './commands/index.js';

export function workOnOneChunk(): Promise<void> {
  return answerParent(async (name, settings, chunk) => {
    const context = createContext(settings);
    await loadExtras(context);
    return perform(COMMANDS[name]?.job as Job<Context, Outcome>, chunk, context);
  });
}
