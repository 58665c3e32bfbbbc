/** Lists all that an adapter left unread in a history, in order. */
import {
  asArray,
  asObject,
  isObject,
  type JsonObject,
  type Key,
  type Path,
  setOwn,
  valueAt,
} from '../../json/value.js';
import { label } from '../../model/notes.js';
import { hasOtherEntries, type Message, type Role, type Transcript } from '../../model/transcript.js';
import type { Node } from '../../model/unread.js';
import { getOrCreate } from '../../util/collections.js';

export interface Sign {
  /** Absent where the sign is in no message. */
  at?: Message;
  /** From the message, or else from the root. */
  field: Path;
  /** What was seen, in keys and types alone. */
  seen: string;
}

/** One unread value, with the place in the history at which it lies. */
export interface Region {
  slot: number;
  /** An entry that is no message has the role `other`, since it could be anyone's. */
  role: Role;
  at?: Message;
  path: Path;
  value: unknown;
  /** It is a whole block or entry, and not just some fields of one. */
  isWhole: boolean;
}

export const mayCall = (role: Role): boolean => role === 'assistant' || role === 'other';

/** A key or a type from a log, made safe to stand in a finding. */
export const quoted = (key: string): string => `\`${label(key)}\``;

/** A session's adapter skips bookkeeping and other branches, and lists the records that it does not know. */
export function hasMoreThanMessages(transcript: Transcript): boolean {
  const { format, inner, unknownRecords = [] } = transcript;
  return format.kind === 'messages' ? inner.length > 0 || hasOtherEntries(transcript) : unknownRecords.length > 0;
}

export function regionsOf(transcript: Transcript): Region[] {
  const { format, root, list, inner, messages, unknownRecords = [] } = transcript;
  const regions: Region[] = [];
  const entries = asArray(valueAt(root, list));
  const hasOthers = format.kind === 'messages' && hasMoreThanMessages(transcript);
  const slotOf = (message: Message): number => (hasOthers ? Number(message.path[list.length]) : message.index);
  for (const message of messages) {
    if (message.unread && !message.injected) regions.push(...regionsIn(message, slotOf(message)));
  }
  unknownRecords.forEach(({ path, value }, index) => {
    regions.push({ slot: messages.length + index, role: 'other', path, value, isWhole: true });
  });
  if (!hasOthers) return regions;
  const bySlot = new Map(messages.map((message) => [slotOf(message), message]));
  entries.forEach((entry, slot) => {
    const message = bySlot.get(slot);
    const path = [...list, slot];
    if (!message) {
      regions.push({ slot, role: 'other', path, value: entry, isWhole: true });
      // Where messages have a wrapper, an event has one too, and what lies inside it is as much a whole.
      const event = inner.length > 0 ? valueAt(entry, inner) : undefined;
      if (isObject(event))
        regions.push({ slot, role: 'other', path: [...path, ...inner], value: event, isWhole: true });
    } else if (inner.length > 0) {
      const value = { ...asObject(entry), [String(inner[0])]: undefined };
      regions.push({ slot, role: message.role, path, value, isWhole: false });
    }
  });
  return regions.sort((a, b) => a.slot - b.slot);
}

/** The unread fields of one object are one region, since a call's name and arguments may be two of them. */
function regionsIn(at: Message, slot: number): Region[] {
  const regions = new Map<unknown, Region>();
  for (const { path, value, holder } of at.unread ?? []) {
    const region = getOrCreate(regions, holder ?? value, () => ({
      slot,
      role: at.role,
      at,
      path: holder ? path.slice(0, -1) : path,
      value: holder ? { name: holder.name } : value,
      isWhole: !holder,
    }));
    if (holder) setOwn(region.value as JsonObject, String(path.at(-1)), value);
  }
  return [...regions.values()];
}

/** The path to a node. No pointer leads into a string, so it ends at one that holds JSON. */
export function pathOf(node: Node): Path {
  const path: Key[] = [];
  for (let step: Node | undefined = node; step; step = step.above) {
    if (typeof step.value === 'string') path.length = 0;
    if (step.key !== '') path.unshift(step.key);
  }
  return path;
}
