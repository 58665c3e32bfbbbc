/** Writes the conversations of some inputs as one page, each as soon as it is read. */

import { createContext } from '../../../context.js';
import type { Chunk } from '../../../document/chunks.js';
import { parseChunk } from '../../../document/sections.js';
import type { Checked } from '../../../model/context.js';
import { loadExtras } from '../../../node/extras.js';
import type { Input } from '../../../node/inputs.js';
import { type Output, standardOutput } from '../../../node/output.js';
import { WriteGuard } from '../../../node/write/guard.js';
import type { PackOptions } from '../../../operations/pack/options.js';
import { ConvopackError } from '../../../util/errors.js';
import { type CommonSettings, type Job, type Outcome, scan, type Totals } from '../../scan.js';
import { isTerminal, safe, say } from '../../terminal.js';
import type { Narrowing } from '../timeline/narrow.js';
import { timelinesOf } from '../timeline/section.js';
import { sectionOf, titleOf } from './conversation.js';
import { CLOSING, openingOf } from './document.js';
import { forecastOf } from './forecast.js';

export interface PageSettings extends CommonSettings, Narrowing {
  output?: string;
  full?: boolean;
  /** The options of `pack`, as plain data, if the page shows what it would keep. */
  packing?: Checked<PackOptions>;
}

export interface Drawn {
  totals: Totals;
  /** Whether anything was in view. If not, nothing was written. */
  drawn: boolean;
  /** Whether `pack` would refuse some conversation. */
  refused: boolean;
}

/** What one chunk adds to a page. */
export interface Sections extends Outcome {
  bytes: Uint8Array;
  /** The title of its first conversation. */
  title?: string;
  /** Why `pack` would refuse some of them. */
  refusals?: string[];
}

export async function drawSections(chunk: Chunk, settings: PageSettings): Promise<Sections> {
  const packing = settings.packing && createContext(settings.packing);
  if (packing && packing.tokenizer !== settings.tokenizer) await loadExtras(packing);
  const pieces: Buffer[] = [];
  const refusals: string[] = [];
  let conversations = 0;
  let title: string | undefined;
  for (const section of parseChunk(chunk, settings, true)) {
    conversations += section.conversations.length;
    for (const timeline of timelinesOf(section, settings)) {
      title ??= titleOf(timeline);
      const forecast = packing && timeline.conversation && forecastOf(timeline.conversation.revision, packing);
      if (forecast instanceof ConvopackError)
        refusals.push(`${timeline.place}: pack would refuse it: ${safe(forecast.message)}`);
      for (const { source } of sectionOf(timeline, forecast, settings)) pieces.push(Buffer.from(source));
    }
  }
  return { conversations, bytes: Buffer.concat(pieces), title, refusals };
}

/** `job` runs `drawSections`, in whichever thread has room. */
export async function writePage<S extends PageSettings>(
  inputs: readonly Input[],
  job: Job<S, Sections>,
  settings: S,
): Promise<Drawn> {
  const output = await outputFor(inputs, settings);
  let drawn = false;
  let refused = false;
  const take = ({ bytes, title, refusals = [] }: Sections): void => {
    if (title === undefined) return;
    if (!drawn) output.write(openingOf(title, settings.packing !== undefined).source);
    output.write(bytes);
    for (const refusal of refusals) say(`convopack: ${refusal}`);
    drawn = true;
    refused ||= refusals.length > 0;
  };
  try {
    const totals = await scan(inputs, job, settings, () => ({ take }));
    if (drawn) {
      output.write(CLOSING.source);
      output.commit();
    } else output.abandon();
    return { totals, drawn, refused };
  } catch (error) {
    output.abandon();
    throw error;
  }
}

async function outputFor(inputs: readonly Input[], settings: PageSettings): Promise<Output> {
  const { output: file } = settings;
  if (file === undefined) {
    if (isTerminal(1)) throw new ConvopackError('a page is for a browser: name its file, as in -o session.html');
    return standardOutput;
  }
  const guard = new WriteGuard(inputs, settings);
  await guard.claimForReport(file, '--output');
  return guard.open(file);
}
