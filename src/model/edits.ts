/** The closed set of things that can be done to a conversation. Rules and strategies return them as data. */
import type { JsonObject, Path } from '../json/value.js';
import type { Call, Content, Message, Part, Result, Role } from './transcript.js';

/** New text, or a block of the conversation that is carried over unchanged. */
export type NewContent = string | Content | { raw: unknown; kind?: undefined };

export type Edit = {
  reason?: string;
  standsFor?: Call;
  /** The parts whose content the edit writes anew. A `set` that has them gives a message, or the preamble, all its content. */
  carries?: readonly Part[];
} & (
  | { op: 'drop'; target: Part | Message }
  /** Puts a result where the format wants the results of that call's turn. */
  | { op: 'move'; target: Result; call: Call }
  | { op: 'move-message'; target: Message; before: number }
  /** Gives a call a new result. */
  | { op: 'answer'; target: Call; text: string }
  /** Adds content directly after a part: in its message if the format allows, else in a new one. */
  | { op: 'insert'; target: Part; role: Role; content: readonly NewContent[] }
  /** With `raw`, the message is already in the format, and `content` is not read. */
  | {
      op: 'insert-message';
      target?: undefined;
      before: number;
      role: Role;
      content: readonly NewContent[];
      raw?: JsonObject;
    }
  | { op: 'replace'; target: Result; content: readonly NewContent[] }
  | { op: 'rename'; target: Call | Result; id: string }
  /** The path starts at the target's message, or at the transcript's root if there is no target. */
  | { op: 'set'; target?: Part | Message; path: Path; value: unknown }
  | { op: 'delete'; target?: Part | Message; path: Path }
);

export const isPart = (target: Part | Message): target is Part => 'kind' in target;
export const messageOf = (target: Part | Message): Message => (isPart(target) ? target.message : target);

export const drop = (target: Part | Message): Edit => ({ op: 'drop', target });

export function setField(target: Part | Message | undefined, path: Path, value: unknown): Edit {
  return { op: 'set', target, path, value };
}

export function deleteField(target: Part | Message | undefined, path: Path): Edit {
  return { op: 'delete', target, path };
}

export function insertMessage(before: number, role: Role, ...content: NewContent[]): Edit {
  return { op: 'insert-message', before, role, content };
}
