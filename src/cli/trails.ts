/** Reads trail files as streams, and does the work of `show` and `stats` when their inputs are trails. */

import { LF } from '../document/bytes.js';
import { COSTS, refuseUnlessFits } from '../document/heap.js';
import { MAX_RECORD_BYTES, RECORD_TOO_LARGE } from '../document/limits.js';
import { parse } from '../json/text.js';
import { heapWatcher } from '../node/heap.js';
import type { Input } from '../node/inputs.js';
import { standardOutput, systemCauseOf } from '../node/output.js';
import { decode, headOf } from '../node/read/decode.js';
import {
  CallReader,
  EventSelector,
  isNarrowed,
  isTrailEvent,
  type Located,
  nothingSelected,
  type StoredEvent,
  type TrailFilter,
} from '../operations/trail/calls.js';
import { TrailCounter } from '../operations/trail/stats.js';
import { TrailVerifier } from '../operations/trail/verify.js';
import { trailKeyOf } from '../policy/hash.js';
import { getOrCreate } from '../util/collections.js';
import { ConvopackError, InputError } from '../util/errors.js';
import { safeJson } from '../util/escape.js';
import { fitted, paintFor, placeOf, print, say } from './terminal.js';
import type { RunView } from './views/trail.js';

const SNIFFED_BYTES = 4096;
/** A first line may be torn, or longer than what has been read of a pipe, so its opening is enough. */
const OPENS_TRAIL = /^\s*\{\s*"v":\s*\d+,\s*"run":\s*"/;

/** Whether every input is a trail. The options that narrow a trail are refused for anything else. */
export async function areTrails(inputs: readonly Input[], filter: TrailFilter): Promise<boolean> {
  for (const input of inputs) {
    const [first = ''] = (await headOf(input)).toString('utf8', 0, SNIFFED_BYTES).trimStart().split('\n', 1);
    if (OPENS_TRAIL.test(first) || isTrailEvent(parse(first))) continue;
    if (isNarrowed(filter))
      throw new ConvopackError(`--run, --scope and --principal are for trails, and ${input.name} is none`);
    return false;
  }
  return inputs.length > 0;
}

/** Calls `take` with each line that is not blank. The value of a line that is not JSON is `undefined`. */
export async function eachLine(input: Input, take: (line: Located) => void): Promise<void> {
  let rest = Buffer.alloc(0);
  let line = 0;
  const watchHeap = heapWatcher();
  const takeLine = (bytes: Buffer): void => {
    refuseUnlessFits(bytes, COSTS.parsing, line + 1);
    // Trimming removes a carriage return and a byte order mark, which copying a file may add.
    const text = bytes.toString().trim();
    line++;
    if (text) take({ value: parse(text), text, at: { file: input.name, line, path: '' } });
  };
  try {
    for await (const chunk of (await decode(input)).stream) {
      watchHeap(chunk.length, line + 1);
      // Each line is decoded by itself. The text of a whole chunk would be garbage that is collected much later.
      let start = 0;
      for (let end = chunk.indexOf(LF); end !== -1; end = chunk.indexOf(LF, start)) {
        takeLine(start > 0 ? chunk.subarray(start, end) : Buffer.concat([rest, chunk.subarray(0, end)]));
        start = end + 1;
      }
      rest = Buffer.concat(start > 0 ? [chunk.subarray(start)] : [rest, chunk]);
      if (rest.length > MAX_RECORD_BYTES) throw new InputError(RECORD_TOO_LARGE, line + 1);
    }
    takeLine(rest);
  } catch (error) {
    throw errorIn(input, error);
  }
}

/** Puts the file's name before an error that its reading caused. */
export function errorIn(input: Input, error: unknown): unknown {
  const cause = error instanceof ConvopackError ? error.message : systemCauseOf(error);
  const line = error instanceof InputError ? error.line : undefined;
  return cause ? new ConvopackError(`${placeOf({ file: input.name, line })}: ${cause}`) : error;
}

/** Hands over each event, and says so if the trail shows damage, since its figures would then mislead. */
async function eachEvent(inputs: readonly Input[], take: (event: StoredEvent, line: Located) => void): Promise<void> {
  const verifier = new TrailVerifier(trailKeyOf());
  for (const input of inputs) {
    await eachLine(input, (line) => {
      verifier.add(line);
      if (isTrailEvent(line.value)) take(line.value, line);
    });
  }
  const { findings } = verifier.finish();
  const damage = findings.find(
    ({ rule, severity }) => severity === 'error' && rule !== 'wrong-key' && rule !== 'unkeyed-run',
  );
  if (damage) say(`convopack: ${placeOf(damage)}: the trail is damaged or was edited: see convopack audit --verify`);
}

export async function showTrails(
  inputs: readonly Input[],
  settings: TrailFilter & { width: number; full?: boolean; faults?: boolean },
): Promise<number> {
  const { drawRun } = await import('./views/trail.js');
  const reader = new CallReader();
  const selector = new EventSelector(settings, trailKeyOf());
  const runs = new Map<string, RunView>();
  await eachEvent(inputs, (event, { at }) => {
    const run = getOrCreate(runs, event.run, () => ({ calls: [], others: [] }));
    const call = reader.add(event, at);
    const isTaken = selector.takes(event, call);
    if (call && event.type === 'intent' && isTaken) run.calls.push(call);
    const isAboutRun = event.type === 'start' || event.type === 'peer' || event.type === 'stop';
    if (isAboutRun || (isTaken && (event.type === 'read' || event.type === 'loop'))) run.others.push(event);
  });
  const chosen = [...runs].filter(
    ([id, { calls }]) => !isNarrowed(settings) || calls.length > 0 || id === settings.run,
  );
  if (isNarrowed(settings) && chosen.length === 0) throw nothingSelected(settings);
  for (const [place, [id, run]] of chosen.entries()) {
    if (settings.faults) run.calls = run.calls.filter(({ answer }) => answer?.outcome !== 'ok');
    print((place > 0 ? '\n' : '') + fitted(drawRun(id, run, paintFor(1), settings.width, settings.full === true), 1));
  }
  return 0;
}

export async function countTrails(
  inputs: readonly Input[],
  settings: TrailFilter & { format?: string; each?: boolean },
): Promise<number> {
  const counter = new TrailCounter(new EventSelector(settings, trailKeyOf()));
  await eachEvent(inputs, (event, { at }) => counter.add(event, at));
  const stats = counter.finish();
  if (isNarrowed(settings) && stats.runs === 0) throw nothingSelected(settings);
  if (settings.format === 'json' || settings.each) standardOutput.write(`${safeJson(stats)}\n`);
  else print(fitted((await import('./views/trail.js')).renderTrailStats(stats, paintFor(1)), 1));
  return 0;
}
