/** Looks through all that an adapter left unread for signs of calls and results. It knows no format. */
import { asArray, asObject, isContainer, isObject, type JsonObject } from '../../json/value.js';
import type { Pairing } from '../../model/pairing.js';
import type { Call, Part, Result, Transcript } from '../../model/transcript.js';
import { type Node, nameOf, nodeAt, walk, wordsOf } from '../../model/unread.js';
import { groupBy, lazy } from '../../util/collections.js';
import { areQuiet } from './quiet.js';
import { hasMoreThanMessages, mayCall, pathOf, quoted, type Region, regionsOf, type Sign } from './regions.js';
import {
  callTagIn,
  decoded,
  isCallField,
  isCallId,
  isLabel,
  isLinkKey,
  isNotDone,
  isTagKey,
  labelsBesideData,
  nameWithArguments,
  resultKeyIn,
  stringsIn,
} from './shapes.js';
import { type Suspect, SuspectJudge } from './suspects.js';

/** Returns at most one sign for each entry of the history. */
export function signsOfCalls(transcript: Transcript, pairing: Pairing): Sign[] {
  if (!hasMoreThanMessages(transcript) && areQuiet(transcript, pairing)) return [];
  const regions = regionsOf(transcript);
  const search = new Search(pairing);
  const signs = new Map<number, Sign>();
  const report = ({ slot, at }: Region, node: Node, seen: string | undefined): void => {
    if (seen) signs.set(slot, { at, field: pathOf(node), seen });
  };
  for (const region of regions) {
    walk(nodeAt(region.path, region.value), (node) => {
      if (signs.has(region.slot) || (node.value !== region.value && isNotDone(nameOf(node)))) return undefined;
      const value = decoded(node.value);
      const seen = search.missingHalf(value, node, region);
      if (!seen && search.isCopy(value, node, region)) return undefined;
      report(region, node, seen ?? search.byWords(value, node, region) ?? search.byShape(value, node, region));
      return value;
    });
  }
  const judge = lazy(() => new SuspectJudge(transcript, new Set(pairing.orphans), regions, search.wasRead));
  for (const suspect of search.suspects) {
    if (!signs.has(suspect.region.slot)) report(suspect.region, suspect.node, judge().judge(suspect));
  }
  return [...signs.values()];
}

const isHalf = (part: Part): part is Call | Result => part.kind === 'call' || part.kind === 'result';

/** Compares unread values with the calls that the adapter read. A method that finds a sign says what it saw. */
class Search {
  readonly suspects: Suspect[] = [];
  private readonly ids = new Set<unknown>();
  private readonly names = new Set<unknown>();
  /** The ids of the calls and results that the adapter read and found no partner for. */
  private readonly unanswered = new Set<unknown>();
  private readonly orphans = new Set<unknown>();

  constructor(pairing: Pairing) {
    for (const { call, result } of pairing.exchanges) {
      this.names.add(call.name);
      if (call.id) this.ids.add(call.id);
      if (!result && !call.server && !call.deferred) this.unanswered.add(call.id || call.name);
    }
    for (const { id, standalone } of pairing.orphans) if (id) (standalone ? this.ids : this.orphans).add(id);
  }

  readonly wasRead = (value: unknown): boolean => this.ids.has(value) || this.names.has(value);

  /** Looks for the partner of a call or a result that seems to have none. */
  missingHalf(value: unknown, node: Node, region: Region): string | undefined {
    const { at, role, path, isWhole } = region;
    if (mayCall(role) && this.orphans.has(value)) return 'the id of a result whose call was not read';
    if (this.unanswered.size === 0 || !isObject(value)) return undefined;
    const resultKey = resultKeyIn(value);
    const isOpenHere = (part: Part): boolean =>
      part.kind === 'call' &&
      this.unanswered.has(part.id || part.name) &&
      path.every((key, index) => index >= part.path.length || part.path[index] === key);
    if (resultKey && node.value === region.value && at?.parts.some(isOpenHere)) {
      return `the field ${quoted(resultKey)} beside a call that has no result`;
    }
    // A name alone is no answer, and an event that only has the id may just say that the call began.
    const answersById = at !== undefined && (isWhole || role !== 'assistant');
    const answers = ([key, inner]: [string, unknown]): boolean =>
      !isTagKey(key) && this.unanswered.has(inner) && (resultKey !== undefined || (answersById && this.ids.has(inner)));
    return Object.entries(value).some(answers) ? 'the id or name of a call that has no result' : undefined;
  }

  /** Whether a value repeats calls or results that were read. An unread block is sent, so it is never a copy. */
  isCopy(value: unknown, node: Node, region: Region): boolean {
    const { at, isWhole } = region;
    const isTop = node.value === region.value;
    if (this.names.size === 0 || (at && (isWhole || isTop))) return false;
    if (Array.isArray(value)) {
      return (
        value.length > 0 && value.every((entry) => this.wasRead(entry) || (isObject(entry) && this.repeats(entry, at)))
      );
    }
    return isObject(value) ? this.repeats(value, at, isTop) : this.wasRead(value);
  }

  /** A name tells a copy only outside the messages, or in the message of that call or result. */
  private repeats(object: JsonObject, at: Region['at'], isTop = false): boolean {
    const values = Object.values(object).flatMap((inner) =>
      isObject(inner) && !isTop ? Object.values(inner) : [inner],
    );
    if (values.some((inner) => this.ids.has(inner))) return true;
    if (!at || at.role === 'tool') return values.some((inner) => this.names.has(inner));
    return at.parts.some((part) => isHalf(part) && part.name !== undefined && values.includes(part.name));
  }

  /** Looks for a key, a type or an id that only calls and results have. */
  byWords(value: unknown, node: Node, region: Region): string | undefined {
    const { at, isWhole } = region;
    const isTop = node.value === region.value;
    // Beside calls that were read, a word such as `tool_name` or `tool_start` only says more about them.
    const isExplained = at
      ? !isWhole && at.parts.some(isHalf)
      : this.names.size > 0 && this.unanswered.size + this.orphans.size === 0;
    if (isExplained) return undefined;
    if (!isTop && isCallField(node)) return `the field ${quoted(nameOf(node))}`;
    if (isCallId(value) && !this.wasRead(value)) return `a call's id under ${quoted(nameOf(node))}`;
    const tag = isObject(value) && callTagIn(value, isTop && isWhole);
    return tag ? `something of the type ${quoted(tag)}` : undefined;
  }

  /** Looks for a name with arguments, and notes as a suspect what has that shape under other keys. */
  byShape(value: unknown, node: Node, region: Region): string | undefined {
    if (!isObject(value) || !(mayCall(region.role) || region.isWhole)) return undefined;
    const isWhole = region.isWhole && node.value === region.value;
    const isAllSaid = region.at?.parts.length === 0 && !isLinkKey(nameOf(node));
    const keys = nameWithArguments(value, node, isWhole || isAllSaid);
    if (keys) return `a name with arguments, under ${keys.map(quoted).join(' and ')}`;
    if (!mayCall(region.role)) return undefined;
    const labels = labelsBesideData(value);
    if (labels.length > 0 || isWhole) this.suspects.push({ region, node: { ...node, value }, labels });
    return undefined;
  }
}

/** The keys under which a record holds the reply to its history, or the replies to choose among. */
const REPLY_KEY = /(^| )(response|output|completion|choices|chosen|rejected|answers?|tools|functions)$/;

/**
 * A call with its result among the fields beside the history, where frameworks keep the steps between two messages.
 * A call alone is no sign there, as a dataset's row names the call that it expects.
 */
export function signBesideHistory({ root, list }: Transcript): Sign | undefined {
  if (!isObject(root)) return undefined;
  let sign: Sign | undefined;
  for (const key in root) {
    if (key === list[0] || !isContainer(root[key])) continue;
    const start = { value: root[key], key };
    const isReply = REPLY_KEY.test(wordsOf(key));
    const ids = lazy(() => groupBy(stringsIn(start.value), (text) => text));
    walk(start, (node) => {
      const { value, above } = node;
      if (sign || isNotDone(nameOf(node))) return undefined;
      if (!isObject(value)) return value;
      const keys = nameWithArguments(value, node, false);
      if (!keys) return isReply ? undefined : value;
      const siblings = asArray(above?.value);
      const isTied = Object.entries(value).some(
        ([name, id]) => /(^| )id$/.test(wordsOf(name)) && isLabel(id) && (ids().get(id)?.length ?? 0) > 1,
      );
      const hasResult =
        resultKeyIn(value) ??
        resultKeyIn(asObject(above?.value)) ??
        (siblings.length === 2 && typeof siblings[1] === 'string');
      if (hasResult || isTied)
        sign = { field: pathOf(node), seen: `a call with its result beside the history, under ${quoted(key)}` };
      return undefined;
    });
  }
  return sign;
}
