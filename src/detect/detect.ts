/** Finds which format a history is in, by asking the adapters. */

import { asObject, isContainer, isObject, type JsonObject } from '../json/value.js';
import type { HistoryLocation } from '../model/format.js';
import { Evidence, type Format, type MessageReader } from '../model/format.js';
import { areRelated, isMessageOf, lineageOf } from '../model/recognize.js';
import type { TargetName } from '../model/target.js';
import { entriesOf, type HistoryRef } from '../model/transcript.js';
import { FORMATS, formatNamed } from '../registry.js';
import { groupBy } from '../util/collections.js';
import { UnclearInput } from '../util/errors.js';

type Candidate = Format & MessageReader;

export const MESSAGE_FORMATS = FORMATS.filter((format) => format.kind === 'messages');
const SESSION_FORMATS = FORMATS.filter((format) => format.kind === 'session');

/** A format that shares `recognize` with the one that it refines has nothing to add about single messages. */
const CANDIDATES: readonly Candidate[] = MESSAGE_FORMATS.filter(
  ({ recognize, refines }) => refines?.kind !== 'messages' || refines.recognize !== recognize,
);

const REFINEMENTS = groupBy(MESSAGE_FORMATS, ({ refines }) => refines);

/** The content fields that the first and most usual format does not have. */
const UNUSUAL_FIELDS = new Set(
  CANDIDATES.flatMap(({ fields }) => fields.content).filter((field) => !CANDIDATES[0]?.fields.content.includes(field)),
);

export const isMessage = (value: unknown): value is JsonObject => isMessageOf(value, CANDIDATES);

export function sessionFormatOf(record: unknown): Format | undefined {
  if (!isObject(record)) return undefined;
  let found: Format | undefined;
  for (const format of SESSION_FORMATS) {
    if ((!found || lineageOf(format).includes(found)) && format.isSessionRecord(record)) found = format;
  }
  return found;
}

const DOCUMENT_FORMATS = SESSION_FORMATS.filter((format) => format.listInDocument);

/** The session that a record is, where a client stores a whole one as a single object. */
export function sessionIn(record: JsonObject): HistoryLocation | undefined {
  for (const format of DOCUMENT_FORMATS) {
    const list = format.listInDocument?.(record);
    if (list) return { path: [], ref: { root: record, list, inner: [] }, format };
  }
  return undefined;
}

/** The format that `from` names, or else the one that the history shows. */
export function formatOf(history: HistoryRef, from?: string, target?: TargetName): Format {
  const format = from === undefined ? refined(detect(history), history, target) : formatNamed(from);
  if (format.kind === 'messages') return format.dialect?.(history) ?? format;
  // A session's adapter takes every record that it does not know for bookkeeping, and would pass any other log.
  const records = entriesOf(history).filter(isObject);
  const owner = sessionIn(asObject(history.root))?.format;
  const isAnothers = owner
    ? owner !== format
    : !records.some(format.isSessionRecord) && records.some((record) => isMessage(record) || sessionFormatOf(record));
  if (isAnothers) {
    throw new UnclearInput(`no record is one of a ${format.name} session: leave out --from, or name another format`);
  }
  return format;
}

function detect(history: HistoryRef): Format {
  const entries = entriesOf(history);
  const body = asObject(history.root);
  const sample = withOneBareMessage(entries);
  let best: Format | undefined;
  let bestScore = 0;
  let caller: Format | undefined;
  for (const format of CANDIDATES) {
    // Such a format would walk every message, and cannot outscore the calls of the one that it refines.
    if (format.marksBareMessages && caller && format.refines === caller) continue;
    const evidence =
      entries.length === 0 ? Evidence.plain : evidenceFor(format, format.marksBareMessages ? entries : sample);
    if (evidence === Evidence.none) continue;
    if (evidence === Evidence.calls) {
      if (caller && !areRelated(caller, format)) throw disagreement(caller, format);
      caller = format;
    }
    const score = caller ? evidence * 2 : evidence * 2 + Number(format.ownsBody?.(body) ?? false);
    if (score > bestScore) best = format;
    bestScore = Math.max(bestScore, score);
  }
  if (best) return best;
  throw new UnclearInput(`none of the ${entries.length} entries of the history is a message in a known format`);
}

/** The most specific format that claims the history, starting from the one that its messages showed. */
function refined(format: Format, history: HistoryRef, target: TargetName | undefined): Format {
  const claimant = REFINEMENTS.get(format)?.find(
    (other) => other.claims?.(history, target) ?? evidenceFor(other, entriesOf(history)) >= Evidence.marked,
  );
  return claimant ? refined(claimant, history, target) : format;
}

/** Most formats read only `role` on a bare message, so one such message tells them as much as all. */
function withOneBareMessage(entries: readonly unknown[]): unknown[] {
  const sample: unknown[] = [];
  let seen = false;
  for (const entry of entries) {
    const bare = isObject(entry) && isBare(entry);
    if (!bare || !seen) sample.push(entry);
    seen ||= bare;
  }
  return sample;
}

/** A bare message has a role and no type, its content is no list or object, and it has no unusual field. */
function isBare(message: JsonObject): boolean {
  if (typeof message.role !== 'string' || message.type !== undefined || isContainer(message.content)) return false;
  for (const key in message) if (UNUSUAL_FIELDS.has(key)) return false;
  return true;
}

function evidenceFor(format: MessageReader, entries: readonly unknown[]): Evidence {
  let strongest: Evidence = Evidence.none;
  for (const entry of entries) {
    const evidence = isObject(entry) ? format.recognize(entry) : Evidence.none;
    if (evidence === Evidence.calls) return evidence;
    if (evidence > strongest) strongest = evidence;
  }
  return strongest;
}

function disagreement(one: Format, other: Format): UnclearInput {
  return new UnclearInput(
    `the history holds tool calls spelled as ${one.name} and others spelled as ${other.name}: choose with --from ${one.name} or --from ${other.name}`,
  );
}
