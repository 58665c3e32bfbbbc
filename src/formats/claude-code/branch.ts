/** The records that Claude Code rebuilds a conversation from when it resumes, in the order in which it sends them. */
import { asArray, asObject, asString, type JsonObject } from '../../json/value.js';
import { append } from '../../lists.js';
import { setField } from '../../transcript/edits.js';
import type { Defect } from '../../transcript/model.js';
import type { Link } from '../session/relink.js';
import { type LinkKeys, Tree } from '../session/tree.js';
import { splicePreserved } from './compaction.js';

export const KEYS: LinkKeys = { id: 'uuid', parent: 'parentUuid' };
/** The client steps over a missing parent to a record that is at most this much older. */
const BRIDGE_MS = 5000;

export interface Branch {
  chain: Link[];
  defects: Defect[];
  /** Records of results that the client moves back up to their calls by itself. */
  late: Set<number>;
}

export const blocksOf = (record: JsonObject): readonly unknown[] => asArray(asObject(record.message).content);
export const replyIdOf = (record: JsonObject): unknown =>
  record.type === 'assistant' ? (asObject(record.message).id ?? record) : undefined;

export function idsOf(record: JsonObject, type: 'tool_use' | 'tool_result'): unknown[] {
  return blocksOf(record).flatMap((block) =>
    asObject(block).type === type ? [asObject(block)[type === 'tool_use' ? 'id' : 'tool_use_id']] : [],
  );
}

const holdsResults = (record: JsonObject): boolean =>
  record.type === 'user' && blocksOf(record).some((block) => asObject(block).type === 'tool_result');

/** A subagent's own file holds nothing but its side chain. */
function mainChainIn(records: readonly JsonObject[]): (record: JsonObject) => boolean {
  const isLinked = (record: JsonObject): boolean => typeof record.uuid === 'string' && 'parentUuid' in record;
  const sidechain = !records.some((record) => isLinked(record) && !record.isSidechain);
  return (record) => isLinked(record) && Boolean(record.isSidechain) === sidechain;
}

export function treeOf(records: readonly JsonObject[]): { tree: Tree; leaf: number; spliced: Set<number> } {
  const tree = new Tree(records, KEYS);
  const spliced = splicePreserved(tree);
  const isMain = mainChainIn(records);
  const lastSlot =
    tree.slots.get(records.findLast((record) => isMain(record) && record.type !== 'progress')?.uuid) ?? -1;
  const named = tree.slots.get(records.findLast((record) => record.type === 'last-prompt')?.leafUuid);
  // The last record wins if it descends from the named one, or if its line of descent is broken.
  const passed = new Set<number>();
  let slot: number | undefined = lastSlot;
  for (
    ;
    slot !== undefined && slot !== named && !passed.has(slot) && tree.parentIdOf(slot) !== null;
    slot = tree.slots.get(tree.parentIdOf(slot))
  )
    passed.add(slot);
  const elsewhere = named !== undefined && slot !== undefined && slot !== named && !passed.has(slot) && slot < named;
  const leaf = elsewhere ? named : lastSlot;
  return {
    tree,
    leaf: leaf === spliced.anchor ? (spliced.slots.at(-1) ?? leaf) : leaf,
    spliced: new Set(spliced.slots),
  };
}

export function branchOf(records: readonly JsonObject[]): Branch {
  const { tree, leaf, spliced } = treeOf(records);
  const timeOf = (record: JsonObject): number => Date.parse(asString(record.timestamp) ?? '');
  const path =
    leaf === -1
      ? []
      : tree.walk(leaf, {
          isCandidate: mainChainIn(records),
          isMessage: ({ type }) => type === 'user' || type === 'assistant',
          bridges: (record, earlier) => Math.abs(timeOf(record) - timeOf(earlier)) <= BRIDGE_MS,
        });
  const { groups, late } = new Regrouper(tree, path).regroup();

  // What a compaction preserves is one group with the summary before it.
  const holdsSpliced = (group: number[]): boolean => group.some((slot) => spliced.has(slot));
  const [first, last] = [groups.findIndex(holdsSpliced), groups.findLastIndex(holdsSpliced)];
  const chain = groups.flatMap((slots, index) => {
    const group = first !== -1 && index >= first - 1 && index <= last ? first : index;
    return slots.map((slot) => ({ slot, group, spliced: spliced.has(slot) }));
  });
  return { chain, defects: tree.defects, late };
}

/** A reply is one record for each block, and parallel calls fork the tree. The client gathers what the path misses. */
class Regrouper {
  private readonly replies = new Map<unknown, number[]>();
  /** The results that are off the path, by the id of their call. */
  private readonly strays = new Map<unknown, number[]>();
  private readonly answered = new Set<unknown>();
  private readonly late = new Set<number>();

  constructor(
    private readonly tree: Tree,
    private readonly path: readonly number[],
  ) {
    const onPath = new Set(path);
    for (const slot of [...tree.slots.values()].sort((a, b) => a - b)) {
      const record = tree.at(slot);
      if (record.type === 'assistant') append(this.replies, replyIdOf(record), slot);
      else if (record.type !== 'user') continue;
      for (const id of idsOf(record, 'tool_result')) {
        if (onPath.has(slot)) this.answered.add(id);
        else append(this.strays, id, slot);
      }
    }
  }

  /** Each group is a reply and all that comes before the next one. */
  regroup(): { groups: number[][]; late: Set<number> } {
    const rounds: { reply: number[]; tail: number[] }[] = [];
    const seen = new Set<unknown>();
    const opening: number[][] = [];
    for (const slot of this.path) {
      const id = replyIdOf(this.tree.at(slot));
      const round = rounds.at(-1);
      if (id === undefined) round ? round.tail.push(slot) : opening.push([slot]);
      else if (!seen.has(id)) rounds.push({ reply: this.replies.get(id) ?? [slot], tail: [] });
      seen.add(id);
    }
    return { groups: [...opening, ...rounds.map(({ reply, tail }) => this.order(reply, tail))], late: this.late };
  }

  private order(reply: number[], tail: number[]): number[] {
    const { tree } = this;
    const strays = this.straysOf(reply);
    const spoken = tail.findIndex(
      (slot) => tree.at(slot).type === 'user' && !tree.at(slot).isMeta && !holdsResults(tree.at(slot)),
    );
    const [before, after] = spoken === -1 ? [tail, []] : [tail.slice(0, spoken), tail.slice(spoken)];
    const isResult = (slot: number): boolean => holdsResults(tree.at(slot));
    const calls = new Set(reply.flatMap((slot) => idsOf(tree.at(slot), 'tool_use')));
    for (const slot of after) if (idsOf(tree.at(slot), 'tool_result').some((id) => calls.has(id))) this.late.add(slot);
    const results = [...strays, ...before.filter(isResult)].sort((a, b) => a - b);
    return [...reply, ...results, ...before.filter((slot) => !isResult(slot)), ...after];
  }

  /** The client finds a result that is off the path only if its parent is a record of the reply. */
  private straysOf(reply: number[]): Set<number> {
    const { tree } = this;
    const ids = new Set(reply.map((slot) => tree.at(slot).uuid));
    const found = new Set<number>();
    for (const caller of reply) {
      for (const id of idsOf(tree.at(caller), 'tool_use')) {
        const strays = this.strays.get(id) ?? [];
        const own = strays.filter((slot) => tree.at(slot).parentUuid === tree.at(caller).uuid);
        const children = own.length > 0 ? own : strays.filter((slot) => ids.has(tree.at(slot).parentUuid));
        // A second result beside one on the path is of an abandoned branch, unless two calls share the id.
        if (!this.answered.has(id) || this.isCalledTwice(id, reply)) for (const slot of children) found.add(slot);
        const lost =
          this.answered.has(id) || children.length > 0
            ? undefined
            : strays.find((slot) => slot > caller && !tree.slots.has(tree.at(slot).parentUuid));
        if (lost === undefined) continue;
        tree.defects.push({
          rule: 'broken-parent',
          slot: lost,
          message: "the record's parent is not in the file: the client would lose this 1 message, a call's result",
          fix: () => [setField(undefined, [lost, 'parentUuid'], tree.at(caller).uuid)],
        });
      }
    }
    return found;
  }

  private isCalledTwice(id: unknown, reply: number[]): boolean {
    return (
      this.strays.has(id) &&
      reply.flatMap((slot) => idsOf(this.tree.at(slot), 'tool_use')).filter((each) => each === id).length > 1
    );
  }
}
