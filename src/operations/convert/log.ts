/** What a conversion changed or left behind, told as every other edit is: by position and never by content. */

import { captionsOn, holdsSomething, marksOn } from '../../formats/kit/portable.js';
import { asObject, isObject, type JsonObject, type Path, pointerOf } from '../../json/value.js';
import { isPart } from '../../model/edits.js';
import { type EditRecord, identify } from '../../model/report.js';
import type { Revision } from '../../model/revision.js';
import { allMessages, type Message, type Part, type Transcript } from '../../model/transcript.js';
import { textIn } from '../../model/unread.js';
import type { RuleName } from '../../registry.js';

export type Reason =
  | 'reasoning'
  | 'server-tool'
  | 'server-state'
  | 'foreign-block'
  | 'foreign-field'
  | 'moved-media'
  | 'error-flag'
  | 'tool-schema'
  | 'non-finite-number'
  | 'regrouped'
  | 'unknown-role'
  // A change that is a rule's remedy has that rule's name.
  | RuleName;

export class ConversionLog {
  readonly edits: EditRecord[] = [];

  constructor(private readonly source: Revision) {}

  add(op: EditRecord['op'], reason: Reason, target: Part | Message, more?: Partial<EditRecord>): void {
    const subject = isPart(target) ? target.kind : 'message';
    this.edits.push({ op, reason, subject, ...this.source.positionOf(target), ...identify(target), ...more });
  }

  /** The path starts at the message, or at the body if there is none. */
  addField(op: EditRecord['op'], reason: Reason, path: Path, more: { message?: Message; tool?: string } = {}): void {
    const { message, tool } = more;
    this.edits.push({ op, reason, subject: 'field', ...this.source.positionOf(message, path), ...(tool && { tool }) });
  }
}

/** Reports the fields that a portable conversation has no place for. */
export function reportFields(transcript: Transcript, log: ConversionLog): void {
  const { root, list, preamble, tools, continues } = transcript;
  if (continues) log.addField('drop', 'server-state', []);
  if (isObject(root)) {
    const paths = [list, ...[...tools, ...(preamble?.parts ?? [])].map(({ path }) => path)];
    for (const path of fieldsBeside(paths, root)) log.addField('delete', 'foreign-field', path);
  }
  for (const message of allMessages(transcript)) {
    // A field can be found twice, as unread text and by its name.
    const fields = new Map(fieldsLeftIn(message, root).map((path) => [pointerOf(path), path]));
    for (const path of fields.values()) log.addField('delete', 'foreign-field', path, { message });
  }
}

function fieldsLeftIn(message: Message, root: unknown): Path[] {
  const { raw, name, parts, unread = [] } = message;
  // The marks of a message that is the body, or one of its own parts, are found there.
  const hasOwnMarks = raw !== root && !parts.some((part) => part.raw === raw);
  const marksIn = (block: unknown): Path[] => marksOn(asObject(block)).map((mark) => [mark]);
  return [
    ...(name ? [['name']] : []),
    ...unread.filter((field) => !field.isPart && textIn(field)).map(({ path }) => path),
    ...(hasOwnMarks ? marksIn(raw) : []),
    ...parts.flatMap(({ kind, raw, path }) => {
      if (kind === 'reasoning' || kind === 'other') return [];
      const fields = [...marksIn(raw), ...(kind === 'media' ? captionsOn(asObject(raw)) : [])];
      return fields.map((field) => [...path, ...field]);
    }),
  ];
}

/** The body's fields that none of the paths leads into. Settings may share an object with the tools. */
function fieldsBeside(paths: readonly Path[], body: JsonObject): Path[] {
  return Object.entries(body).flatMap(([key, value]) => {
    if (!holdsSomething(value)) return [];
    const within = paths.filter((path) => path[0] === key);
    if (within.length === 0) return [[key]];
    if (!/config$/i.test(key)) return [];
    const inner = within.map((path) => path.slice(1));
    return fieldsBeside(inner, asObject(value)).map((path) => [key, ...path]);
  });
}
