/** Finds calls under keys that tell nothing, by what they hold and by what follows them. */
import { asObject, isObject, type Path, valueAt } from '../../json/value.js';
import type { Message, Result, Transcript } from '../../model/transcript.js';
import { type Node, nameOf, nodeAt, walk, wordsOf } from '../../model/unread.js';
import { append, lazy } from '../../util/collections.js';
import { pathOf, quoted, type Region } from './regions.js';
import { decoded, isLabel, isLinkKey, isTagKey, type Labelled, labelsBesideData, nameWithArguments } from './shapes.js';

/** An object in an assistant's record that has labels beside data, or an unread block or event of the assistant's. */
export interface Suspect {
  region: Region;
  node: Node;
  labels: Labelled[];
}

interface Place {
  region: Region;
  key: string;
}

/** Keys under which a person chooses or rates something that the assistant listed. An id there answers no call. */
const PICK_KEY = /select|click|chos|choice|pick|feedback|rat(ed|ing)|quote/;
const CALL_PREFIX = /^(call|tool|toolu|tooluse|fc|tc)[_-]\w*\d/;
const CALL_ID_KEY = /^(call|tool|invocation) id$/;
/** Matches dates, versions and the names of models, which have digits and are no ids. */
const NOT_AN_ID = /^(\d{4}-\d\d-\d\d|v?\d+\.\d|v\d+$|(gpt|o\d|claude|gemini|llama|mistral|qwen|deepseek)\b)/i;
/** Matches a name such as tools have, as in `get_weather` or `readFile`. */
const VERB_NAME = /^[a-z]+(_[a-z]+|[A-Z][a-z]+)+$/;

const keysOf = (path: Path): Path => path.filter((step) => typeof step === 'string');
const isBlock = ({ region, node }: Suspect): boolean =>
  region.isWhole && region.at !== undefined && node.above?.value === undefined;
const mayBeId = (value: unknown): value is string =>
  isLabel(value) && /\d|^.{20}/.test(value) && !NOT_AN_ID.test(value);

/** A call has a name as well as an id, though the name may lie one level down with the arguments. */
function hasName({ value }: Node, labels: readonly Labelled[]): boolean {
  return (
    labels.length > 1 ||
    Object.values(asObject(value)).some((inner) => isObject(inner) && labelsBesideData(inner).length > 0)
  );
}

function isUnread({ parts, unread }: Message): boolean {
  return parts.length > 0 && parts.every((part) => unread?.some(({ value }) => value === part.raw));
}

/** The keys of the unread fields that all of the assistant's messages have. */
function fieldsOfEveryReply({ messages }: Transcript): Set<unknown> {
  const replies = messages.filter(({ role }) => role === 'assistant');
  const keys = replies[0]?.unread?.map(({ path }) => path[0]);
  return new Set(keys?.filter((key) => replies.every(({ unread }) => unread?.some(({ path }) => path[0] === key))));
}

export class SuspectJudge {
  /** Where each label occurs, in order. */
  private readonly places = new Map<string, Place[]>();
  private readonly tools: ReadonlySet<string>;
  /** What is unread in the person's first message. */
  private readonly opening: readonly Region[];
  /** The places in the history of the results that have no call. */
  private readonly orphanSlots: ReadonlySet<unknown>;
  private readonly hasCalls = lazy(() =>
    this.transcript.messages.some(({ parts }) => parts.some(({ kind }) => kind === 'call')),
  );
  private readonly onEveryReply = lazy(() => fieldsOfEveryReply(this.transcript));

  /** `wasRead` says whether a value is the id or the name of a call that the adapter read. */
  constructor(
    private readonly transcript: Transcript,
    private readonly orphans: ReadonlySet<Result>,
    regions: readonly Region[],
    private readonly wasRead: (value: unknown) => boolean,
  ) {
    const opening = transcript.messages.find(({ role }) => role === 'user');
    this.opening = opening ? regions.filter(({ at }) => at === opening) : [];
    this.orphanSlots = new Set([...orphans].map(({ message }) => message.path[transcript.list.length]));
    this.tools = new Set(transcript.tools.map(({ name }) => name));
    for (const region of regions) {
      walk(nodeAt(region.path, region.value), (node) => {
        if (isLabel(node.value)) append(this.places, node.value, { region, key: nameOf(node) });
        return decoded(node.value);
      });
    }
  }

  /** Says what shows a suspect to be a call, if anything does. */
  judge(suspect: Suspect): string | undefined {
    return (
      this.tellingLabel(suspect) ??
      this.tie(suspect) ??
      this.answer(suspect) ??
      this.orphanAfter(suspect) ??
      this.verbWithInput(suspect)
    );
  }

  private tellingLabel({ node, labels }: Suspect): string | undefined {
    const unread = labels.filter(({ label }) => !this.wasRead(label));
    const declared = unread.find(({ label }) => this.tools.has(label));
    if (declared) return `the name of a declared tool under ${quoted(declared.key)}, beside data`;
    const id = unread.find(({ key, label }) => CALL_PREFIX.test(label) || CALL_ID_KEY.test(wordsOf(key)));
    if (!id || !hasName(node, labels) || this.isOnEveryMessage(node, id.key)) return undefined;
    return `a call's id under ${quoted(id.key)}, with a name and data`;
  }

  /** Looks for an id that appears first in the assistant's record, and again in one that answers it. */
  private tie(suspect: Suspect): string | undefined {
    const { region, node, labels } = suspect;
    if (!isBlock(suspect) && !hasName(node, labels)) return undefined;
    const [key] =
      Object.entries(asObject(node.value)).find(([key, id]) => {
        if (!mayBeId(id) || this.wasRead(id) || isTagKey(key) || isLinkKey(key)) return false;
        const other = this.places.get(id)?.find((place) => place.region.slot !== region.slot);
        return other !== undefined && other.region.slot > region.slot && this.answers(other, suspect, key, id);
      }) ?? [];
    return key && `an id under ${quoted(key)} that a later record repeats`;
  }

  /** Whether a later mention of a suspect's id is an answer to it, and not one of the other things that ids do. */
  private answers(later: Place, suspect: Suspect, key: string, id: string): boolean {
    const { role, slot, isWhole } = later.region;
    // What is in no list may be the message's own metadata.
    const { region, node } = suspect;
    const isListed =
      (region.isWhole && node.value === region.value) || isBlock(suspect) || typeof node.key === 'number';
    // The assistant may cite a thing again in a later turn, so its own record answers only if it is the next.
    if (role === 'assistant') {
      const isSilent = region.at?.parts.length === 0;
      const isOtherKey = later.key !== key && !isLinkKey(later.key);
      return slot === region.slot + 1 && (isListed || isWhole || isSilent || isOtherKey);
    }
    if (isBlock(suspect) || isWhole || role === 'tool') return true;
    if (this.isOnEveryMessage(node, key)) return false;
    if (isListed) return !PICK_KEY.test(wordsOf(later.key));
    const isSetting = this.places.get(id)?.some(({ region }) => region.role === 'assistant' && region.slot > slot);
    return id.length >= 5 && !isSetting && (role === 'other' || !isLinkKey(later.key));
  }

  /** A field that the person's first message has too belongs to every message. */
  private isOnEveryMessage(node: Node, key: string): boolean {
    const path = keysOf([...pathOf(node), key]);
    return this.opening.some((region) => isLabel(valueAt(region.value, path.slice(keysOf(region.path).length))));
  }

  /** An entry that is no message may be the call of the result that follows it and has none. */
  private orphanAfter({ region, node, labels }: Suspect): string | undefined {
    const isCall = !region.at && this.orphanSlots.has(region.slot + 1) && hasName(node, labels);
    return isCall ? 'a name with data, before a result that has no call' : undefined;
  }

  /**
   * Beside the assistant's words, a name and an input may be a speaker's or a template's. They are taken for that in a
   * history whose calls were read, and where every reply has them and the dialogue simply goes on.
   */
  private verbWithInput({ region: { at }, node }: Suspect): string | undefined {
    const object = asObject(node.value);
    const keys = nameWithArguments(object, node, true);
    if (!at || !keys || !VERB_NAME.test(String(object[keys[0]])) || !isObject(decoded(object[keys[1]])))
      return undefined;
    const { role = 'user' } = this.transcript.messages[at.index + 1] ?? {};
    const goesOn = role === 'user' || role === 'assistant';
    const isSetting = this.hasCalls() || (goesOn && this.onEveryReply().has(pathOf(node)[0] ?? keys[1]));
    return isSetting ? undefined : `a name with arguments, under ${keys.map(quoted).join(' and ')}`;
  }

  /** Without ids, a call shows by what follows it: a tool's message, unread blocks, or a reply to no words. */
  private answer({ region: { at, isWhole }, node, labels }: Suspect): string | undefined {
    const next = at && this.transcript.messages[at.index + 1];
    if (!at || !next || next.role === 'assistant' || labels.length === 0) return undefined;
    // A result that has its call answers that call, which may be in an earlier message of the turn.
    if (next.parts.some((part) => part.kind === 'result' && !this.orphans.has(part))) return undefined;
    const isSilent = at.parts.length === 0 || isUnread(at);
    const isVerb = typeof node.key === 'number' && labels.some(({ label }) => VERB_NAME.test(label));
    const isByTool = next.role === 'tool' && !at.parts.some(({ kind }) => kind === 'call');
    const isAnswered = isByTool || (isWhole && isUnread(next)) || (isVerb && (isSilent || next.role !== 'user'));
    return isAnswered ? 'a name with data, which the next message answers' : undefined;
  }
}
