/** Says whether a change is one that an edit of ours could have made. A report has no content to compare with. */

import { textOf } from '../../json/text.js';
import { isContainer, valueAt } from '../../json/value.js';
import { CUT_NOTE, isClearedNote, resultText } from '../../model/notes.js';
import type { Result } from '../../model/transcript.js';
import { hashResult } from '../../policy/hash.js';
import { argumentsOf, canonical } from '../../policy/key.js';
import { contentOf } from '../../policy/references.js';
import { asArguments } from '../../rules/fixes.js';
import { legalName } from '../../rules/tools/invalid-tool-name.js';
import { USUAL_NAME } from '../../targets/hosts.js';

const NOTE_LINE = /(?:^|\n)\[convopack: [^\n]*\](?=\n|$)/;
const ESCAPED_SURROGATE = /\\ud[89a-f][\da-f]{2}/gi;

/** Returns a key that is equal for two results with the same text or JSON, the same attachments and the same error flag. */
export function signatureOf(result: Result): string {
  return contentOf({ ...result, stableText: hashResult(resultText(result)) });
}

export const hasNote = (result: Result): boolean => NOTE_LINE.test(resultText(result));

/** Whether the result holds the note that `pack` leaves where it has cut text out, and no other note. */
export function isCut(result: Result): boolean {
  const notes = resultText(result).match(new RegExp(NOTE_LINE, 'g')) ?? [];
  return notes.length > 0 && notes.every((line) => CUT_NOTE.test(line.trimStart()));
}

/** Whether the result is the original, or stretches of it in their order with our notes where the rest was. */
export function isAbridged(result: Result, originals: readonly Result[]): boolean {
  const attachments = new Set(originals.flatMap(attachmentsOf));
  if (!attachmentsOf(result).every((attachment) => attachments.has(attachment))) return false;
  if (!originals.some(({ isError }) => Boolean(isError) === Boolean(result.isError))) return false;
  const whole = originals.map(resultText).join('\n').toWellFormed();
  const [head = '', ...rest] = resultText(result).toWellFormed().split(NOTE_LINE);
  if (rest.length === 0 || !whole.startsWith(head)) return head === whole;
  let from = head.length;
  for (const stretch of rest.map((text) => text.replace(/^\n/, ''))) {
    const at = whole.indexOf(stretch, from);
    if (at === -1) return false;
    from = at + stretch.length;
  }
  return whole.endsWith(rest.at(-1)?.replace(/^\n/, '') ?? '');
}

/** Whether a call's arguments are the original ones, but for their encoding or for texts that `pack` has cleared. */
export const areAlike = (input: unknown, original: unknown): boolean =>
  gistOf(input) === gistOf(original) || isClearedFrom(argumentsOf(input), argumentsOf(original));

function isClearedFrom(value: unknown, original: unknown): boolean {
  if (typeof value === 'string' && typeof original === 'string' && isClearedNote(value)) return true;
  if (!isContainer(value) || !isContainer(original)) return value === original;
  const [keys, originalKeys] = [Object.keys(value), Object.keys(original)];
  if (Array.isArray(value) !== Array.isArray(original) || keys.length !== originalKeys.length) return false;
  return keys.every((key) => isClearedFrom(valueAt(value, [key]), valueAt(original, [key])));
}

/** Whether two results have the same error flag and the same attachments. */
export const agreeBesideText = (a: Result, b: Result): boolean =>
  Boolean(a.isError) === Boolean(b.isError) && attachmentsOf(a).join() === attachmentsOf(b).join();

function attachmentsOf(result: Result): string[] {
  const attachments = result.content.filter(({ kind }) => kind !== 'text');
  return attachments.map((part) => contentOf({ ...result, isError: false, stableText: '', content: [part] }));
}

/** Returns a key that is equal before and after a repair that parses a value, wraps it in an object or mends half a surrogate pair. */
export function gistOf(value: unknown): string | undefined {
  const object = asArguments(value);
  const bare = /^(in|out)put$/.test(Object.keys(object).join()) ? Object.values(object)[0] : object;
  return canonical(argumentsOf(textOf(bare)))?.replace(ESCAPED_SURROGATE, '\ufffd');
}

/** Whether a tool's name is what a repair makes of an earlier one that no provider would take. */
export function isLegalizedName(name: string, earlier: string): boolean {
  const stemOf = (text: string): string => legalName(text).replace(/_+$/, '');
  return !USUAL_NAME.pattern.test(earlier) && stemOf(name) === stemOf(earlier);
}
