/** Tells from the first records of a file which session it is. */

import { chunksOf, type RawChunk, withLayout } from '../../document/chunks.js';
import { parseChunk } from '../../document/sections.js';
import type { Transcript } from '../../model/transcript.js';
import { ConvopackError } from '../../util/errors.js';
import { inputAt } from '../inputs.js';
import { decode, headOf, maxHeldBytes } from '../read/decode.js';

/** The session as far as the start of the file holds it, or `undefined` if it is no session. */
export async function openingOfSession(file: string): Promise<Transcript | undefined> {
  const bytes = await headOf(inputAt(file));
  const opening = await sessionIn(async () => ({ file, firstLine: 1, bytes }));
  // The start says nothing by itself if the session is one object, or if its first record is very long.
  return opening ?? (bytes.includes('"sessionId"') ? sessionIn(() => firstChunkOf(file)) : undefined);
}

async function firstChunkOf(file: string): Promise<RawChunk | undefined> {
  for await (const chunk of chunksOf(file, await decode(inputAt(file)), { maxHeldBytes })) return chunk;
  return undefined;
}

async function sessionIn(read: () => Promise<RawChunk | undefined>): Promise<Transcript | undefined> {
  try {
    const chunk = await read();
    const [section] = chunk ? parseChunk(withLayout(chunk, undefined), {}, false) : [];
    const transcript = section?.conversations[0]?.revision.transcript;
    return transcript?.format.kind === 'session' ? transcript : undefined;
  } catch (error) {
    if (error instanceof ConvopackError) return undefined;
    throw error;
  }
}
