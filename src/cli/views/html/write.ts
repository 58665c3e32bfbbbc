/** Writes the conversations of some inputs as one page, each as soon as it is read. */

import { parseChunk } from '../../../document/sections.js';
import type { Context } from '../../../model/context.js';
import { loadExtras } from '../../../node/extras.js';
import type { Input } from '../../../node/inputs.js';
import { type Output, standardOutput } from '../../../node/output.js';
import { WriteGuard } from '../../../node/write/guard.js';
import type { PackOptions } from '../../../operations/pack/options.js';
import { ConvopackError } from '../../../util/errors.js';
import { type CommonSettings, type Job, type Outcome, scan, type Totals } from '../../scan.js';
import { isTerminal, safe, say } from '../../terminal.js';
import type { Narrowing } from '../timeline/narrow.js';
import { type Timeline, timelinesOf } from '../timeline/section.js';
import { sectionOf, titleOf } from './conversation.js';
import { CLOSING, openingOf } from './document.js';
import { forecastOf } from './forecast.js';

export interface PageSettings extends CommonSettings, Narrowing {
  output?: string;
  full?: boolean;
}

export interface Drawn {
  totals: Totals;
  /** Whether anything was in view. If not, nothing was written. */
  drawn: boolean;
  /** Whether `pack` would refuse some conversation. */
  refused: boolean;
}

/** Its outcome is no plain data, so it runs in the main thread alone. */
const job: Job<PageSettings, Outcome & { timelines: Timeline[] }> = {
  name: 'show',
  run(chunk, settings) {
    const sections = [...parseChunk(chunk, settings, true)];
    return {
      conversations: sections.flatMap(({ conversations }) => conversations).length,
      timelines: sections.flatMap((section) => timelinesOf(section, settings)),
    };
  },
};

/** With `packing`, the page shows what `pack` would keep under those options. */
export async function writePage(
  inputs: readonly Input[],
  settings: PageSettings,
  packing?: Context<PackOptions>,
): Promise<Drawn> {
  if (packing) await loadExtras(packing);
  const output = await outputFor(inputs, settings);
  let number = 0;
  let refused = false;
  const draw = (timeline: Timeline): void => {
    if (number++ === 0) output.write(openingOf(titleOf(timeline), packing !== undefined).source);
    const forecast = packing && timeline.conversation && forecastOf(timeline.conversation.revision, packing);
    if (forecast instanceof ConvopackError) {
      say(`convopack: ${timeline.place}: pack would refuse it: ${safe(forecast.message)}`);
      refused = true;
    }
    for (const { source } of sectionOf(timeline, { number, forecast, options: settings })) output.write(source);
  };
  try {
    const totals = await scan(inputs, job, settings, () => ({ take: ({ timelines }) => timelines.forEach(draw) }));
    if (number > 0) {
      output.write(CLOSING.source);
      output.commit();
    } else output.abandon();
    return { totals, drawn: number > 0, refused };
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
