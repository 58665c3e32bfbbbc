/** Finds the records from which Claude Code rebuilds a conversation when it resumes, in the order in which it sends them. */

import { asArray, asObject, asString, isObject, type JsonObject } from '../../json/value.js';
import { deleteField, type Edit, setField } from '../../model/edits.js';
import type { Message, SessionFault } from '../../model/transcript.js';
import { append, groupBy, lazy } from '../../util/collections.js';
import { unusedId, uuidFrom } from '../kit/session/records.js';
import type { Link } from '../kit/session/relink.js';
import { type LinkKeys, Tree } from '../kit/session/tree.js';

export const blocksOf = (record: JsonObject): readonly unknown[] => asArray(asObject(record.message).content);

/** A reply is logged as one record for each block, and those records share this id. */
export function replyIdOf(record: JsonObject): unknown {
  return record.type === 'assistant' ? (asObject(record.message).id ?? record) : undefined;
}

/** The ids of a record's calls, or of the calls that it answers. */
export function idsOf(record: JsonObject, type: 'tool_use' | 'tool_result'): unknown[] {
  const blocks = blocksOf(record).map(asObject);
  return blocks.filter((block) => block.type === type).map((block) => block.tool_use_id ?? block.id);
}

function holdsResults(record: JsonObject): boolean {
  return record.type === 'user' && blocksOf(record).some((block) => asObject(block).type === 'tool_result');
}

/** Whether the client wrote a reply by itself, with no request to a model. */
export const isSynthetic = (record: JsonObject): boolean => asObject(record.message).model === '<synthetic>';

export const lastReplyIn = (messages: readonly Message[]): Message | undefined =>
  messages.findLast(({ role, raw }) => role === 'assistant' && !isSynthetic(raw));

export const KEYS: LinkKeys = { id: 'uuid', parent: 'parentUuid', idFrom: uuidFrom };
/** The client steps over a missing parent to a record that is at most this much older. */
const BRIDGE_MS = 5000;

export interface Branch {
  chain: Link[];
  faults: SessionFault[];
  /** Records of results that the client moves back up to their calls by itself. */
  late: Set<number>;
}

/** Whether a record is all that an edit left of a reply: its usage, with no content and no parent. */
export const isUsageOnly = (record: JsonObject): boolean =>
  record.type === 'assistant' && record.parentUuid === null && blocksOf(record).length === 0;

const isTurn = ({ type, message }: JsonObject): boolean =>
  (type === 'user' || type === 'assistant') && isObject(message);

/** Returns the test for the conversation's own records. In a subagent's file, they are all marked as a side chain. */
function mainChainIn(records: readonly JsonObject[]): (record: JsonObject) => boolean {
  const isLinked = (record: JsonObject): boolean =>
    typeof record.uuid === 'string' && ('parentUuid' in record || isTurn(record)) && !isUsageOnly(record);
  const sidechain = !records.some((record) => isLinked(record) && !record.isSidechain);
  return (record) => isLinked(record) && Boolean(record.isSidechain) === sidechain;
}

/** Older clients wrote the records of their subagents into the session's own file. */
export function sideChainsIn(records: readonly JsonObject[]): JsonObject[] {
  const isMain = mainChainIn(records);
  return records.filter((record) => record.isSidechain && isTurn(record) && !isMain(record));
}

/** `leaf` is the slot from which the client walks back, or -1. */
export function treeOf(records: readonly JsonObject[]): { tree: Tree; leaf: number; spliced: Set<number> } {
  const tree = new Tree(records, KEYS);
  const { anchor, slots } = splicePreserved(tree);
  const isMain = mainChainIn(records);
  const last = tree.slots.get(records.findLast((record) => isMain(record) && record.type !== 'progress')?.uuid) ?? -1;
  const named = tree.slots.get(records.findLast((record) => record.type === 'last-prompt')?.leafUuid);
  const leaf = named !== undefined && bypasses(tree, last, named) ? named : last;
  return { tree, leaf: leaf === anchor ? (slots.at(-1) ?? leaf) : leaf, spliced: new Set(slots) };
}

/** Whether the line of descent from a record is whole, and reaches a root older than `named` without passing it. */
function bypasses(tree: Tree, from: number, named: number): boolean {
  let slot: number | undefined = from;
  for (let steps = 0; slot !== undefined && slot !== named && steps <= tree.records.length; steps++) {
    if (tree.parentIdOf(slot) === null) return slot < named;
    slot = tree.slots.get(tree.parentIdOf(slot));
  }
  return false;
}

export const timeOf = (record: JsonObject): number => Date.parse(asString(record.timestamp) ?? '');

export function branchOf(records: readonly JsonObject[]): Branch {
  const { tree, leaf, spliced } = treeOf(records);
  reportMissingIds(tree);
  if (leaf === -1) return { chain: [], faults: tree.faults, late: new Set() };
  const path = tree.walk(leaf, {
    isCandidate: mainChainIn(records),
    isMessage: ({ type }) => type === 'user' || type === 'assistant',
    bridges: (record, earlier) => Math.abs(timeOf(record) - timeOf(earlier)) <= BRIDGE_MS,
  });
  const rounds = new Rounds(tree, path);
  const groups = rounds.groups();

  // What a compaction preserves is one group with the summary before it.
  const holdsSpliced = (group: number[]): boolean => group.some((slot) => spliced.has(slot));
  const first = spliced.size > 0 ? groups.findIndex(holdsSpliced) : -1;
  const last = first === -1 ? -1 : groups.findLastIndex(holdsSpliced);
  const chain: Link[] = [];
  groups.forEach((slots, index) => {
    const group = index >= first - 1 && index <= last ? first : index;
    for (const slot of slots) chain.push({ slot, group, spliced: index <= last && spliced.has(slot) });
  });
  return { chain, faults: tree.faults, late: rounds.late };
}

/** No link leads to a message that has no `uuid`. The client drops a prompt of that kind, and finds only some replies. */
function reportMissingIds(tree: Tree): void {
  const { records, slots } = tree;
  records.forEach((record, slot) => {
    if (typeof record.uuid === 'string' || !isTurn(record)) return;
    const fix = (): Edit[] => {
      // The first link after it that leads nowhere most likely holds the id that it had.
      const later = records.slice(slot + 1);
      const next = later.findIndex((each) => isTurn(each) && typeof each.uuid !== 'string');
      const links = later.slice(0, next === -1 ? undefined : next + 1).map((each) => each.parentUuid ?? each.leafUuid);
      const lost = links.find((id) => typeof id === 'string' && !slots.has(id));
      const id = lost ?? unusedId(slot, uuidFrom, new Set(slots.keys()));
      return [setField(undefined, [slot, 'uuid'], id)];
    };
    const message = 'the record has no uuid, so the client may lose it';
    tree.faults.push({ rule: 'incomplete-record', slot, message, fix });
  });
}

export const isBoundary = ({ subtype }: JsonObject): boolean => subtype === 'compact_boundary';

/**
 * A compaction may preserve records from before its boundary, which the client splices in after the summary. This
 * substitutes the parents that the splice gives, and returns the slots of the summary and of the preserved records.
 */
function splicePreserved(tree: Tree): { anchor?: number; slots: number[] } {
  const boundary = tree.records.findLastIndex(isBoundary);
  const { preservedMessages, preservedSegment } = asObject(tree.at(boundary).compactMetadata);
  const { anchorUuid } = asObject(preservedMessages ?? preservedSegment);
  const anchor = tree.slots.get(anchorUuid);
  if (anchor === undefined) return { slots: [] };
  const named = preservedMessages
    ? asArray(asObject(preservedMessages).uuids)
    : segmentOf(tree, asObject(preservedSegment));
  // A preserved record that lies after the boundary is on the branch already.
  const ids = [...new Set(named)].filter((id) => (tree.slots.get(id) ?? -1) < boundary);
  const present = ids.filter((id) => tree.slots.has(id));
  if (present.length < ids.length) {
    const path = [boundary, 'compactMetadata'];
    tree.faults.push({
      rule: 'broken-compaction',
      slot: boundary,
      message: `a record that the compaction preserves is not in the file: the client would lose the other ${present.length} too`,
      healed: present.length === 0,
      fix: () => [
        setField(undefined, [...path, 'preservedMessages'], { anchorUuid, uuids: present, allUuids: present }),
        present.length > 0
          ? setField(undefined, [...path, 'preservedSegment'], {
              headUuid: present[0],
              anchorUuid,
              tailUuid: present.at(-1),
            })
          : deleteField(undefined, [...path, 'preservedSegment']),
      ],
    });
    return { slots: [] };
  }

  const slots = present.map((id) => tree.slots.get(id) as number);
  if (slots.length === 0) return { slots };
  for (let slot = boundary; slot < tree.records.length; slot++) {
    if (tree.at(slot).parentUuid === anchorUuid) tree.substitutes.set(slot, present.at(-1));
  }
  slots.forEach((slot, index) => {
    tree.substitutes.set(slot, present[index - 1] ?? anchorUuid);
  });
  return { anchor, slots };
}

/** Lists the preserved records for older clients, which name only the first and the last. */
function segmentOf(tree: Tree, { headUuid, tailUuid }: JsonObject): unknown[] {
  const ids = new Set([tailUuid]);
  for (let id = tailUuid; id !== headUuid; ids.add(id)) {
    const slot = tree.slots.get(id);
    if (slot === undefined) break;
    id = tree.at(slot).parentUuid;
    if (ids.has(id)) break;
  }
  return [...ids].reverse();
}

const ascending = (a: number, b: number): number => a - b;

/** Groups the path into rounds. Parallel calls fork the tree, and the client gathers the records that the path misses. */
class Rounds {
  /** Records of results that the client moves back up to their calls by itself. */
  readonly late = new Set<number>();
  /** The assistant's records that are off the path, by reply. */
  private readonly strayBlocks: Map<unknown, number[]>;
  /** The results that are off the path, by the id of their call. */
  private readonly strayResults = new Map<unknown, number[]>();
  private readonly answeredOnPath: () => Set<unknown>;

  constructor(
    private readonly tree: Tree,
    private readonly path: readonly number[],
  ) {
    const onPath = new Uint8Array(tree.records.length);
    for (const slot of path) onPath[slot] = 1;
    const strays = [...tree.slots.values()].filter((slot) => !onPath[slot]).sort(ascending);
    this.strayBlocks = groupBy(strays, (slot) => replyIdOf(tree.at(slot)));
    for (const slot of strays)
      for (const id of idsOf(tree.at(slot), 'tool_result')) append(this.strayResults, id, slot);
    this.answeredOnPath = lazy(() => new Set(path.flatMap((slot) => idsOf(tree.at(slot), 'tool_result'))));
  }

  /** Each group is a reply and all that comes before the next one, in the order in which it is sent. */
  groups(): number[][] {
    const groups: number[][] = [];
    const rounds = new Map<unknown, { reply: number[]; tail: number[] }>();
    let tail: number[] | undefined;
    for (const slot of this.path) {
      const id = replyIdOf(this.tree.at(slot));
      const round = id === undefined ? undefined : rounds.get(id);
      if (round) round.reply.push(slot);
      else if (id !== undefined) {
        tail = [];
        rounds.set(id, { reply: [slot], tail });
      } else if (tail) tail.push(slot);
      else groups.push([slot]);
    }
    for (const [id, { reply, tail }] of rounds) {
      const strays = this.strayBlocks.get(id);
      groups.push(this.order(strays ? [...reply, ...strays].sort(ascending) : reply, tail));
    }
    return groups;
  }

  /** Results go ahead of the client's own records, but not ahead of what a person typed. */
  private order(reply: number[], tail: number[]): number[] {
    const results = this.strayResults.size > 0 ? this.straysOf(reply) : [];
    const others: number[] = [];
    let spoken = false;
    for (const slot of tail) {
      const record = this.tree.at(slot);
      const isResult = holdsResults(record);
      (isResult && !spoken ? results : others).push(slot);
      if (isResult && spoken && this.callsOf(reply).includes(idsOf(record, 'tool_result')[0])) this.late.add(slot);
      spoken ||= !isResult && record.type === 'user' && !record.isMeta;
    }
    return reply.concat(results.sort(ascending), others);
  }

  /** The client finds a result that is off the path only if its parent is a record of the reply. */
  private straysOf(reply: number[]): number[] {
    const { tree } = this;
    const members = new Set(reply.map((slot) => tree.at(slot).uuid));
    const callers = groupBy(
      reply.flatMap((slot) => idsOf(tree.at(slot), 'tool_use').map((id) => ({ id, slot }))),
      ({ id }) => id,
    );
    const found = new Set<number>();
    for (const [id, [first, second]] of callers) {
      const strays = this.strayResults.get(id);
      // A second result beside one on the path is of an abandoned branch, unless two calls share the id.
      if (!first || !strays || (!second && this.answeredOnPath().has(id))) continue;
      const children = strays.filter((slot) => members.has(tree.at(slot).parentUuid));
      for (const slot of children) found.add(slot);
      const lost = strays.find((slot) => slot > first.slot && !tree.slots.has(tree.at(slot).parentUuid));
      if (children.length > 0 || lost === undefined) continue;
      tree.faults.push({
        rule: 'broken-parent',
        slot: lost,
        message: "the record's parent is not in the file: the client would lose this 1 message, a call's result",
        fix: () => [setField(undefined, [lost, 'parentUuid'], tree.at(first.slot).uuid)],
      });
    }
    return [...found];
  }

  private callsOf(reply: number[]): unknown[] {
    return reply.flatMap((slot) => idsOf(this.tree.at(slot), 'tool_use'));
  }
}
