/** Fixes that the rules about media have in common. */
import { findField, type Path, valueAt } from '../../json/value.js';
import { drop, type Edit } from '../../model/edits.js';
import type { HeldMedia } from '../../model/media.js';
import { note } from '../../model/notes.js';
import type { Fault } from '../../model/rule.js';
import type { Media, Part } from '../../model/transcript.js';
import { groupBy } from '../../util/collections.js';

export interface Refused extends HeldMedia {
  message: string;
  /** The text that takes its place. By default, a note that gives the message. */
  replacement?: string;
  warnOnly?: boolean;
}

export const an = ({ medium }: Media): string =>
  medium === 'image' ? 'an image' : medium === 'audio' ? 'a sound' : `a ${medium}`;

/** Returns the edits that put text, with its link if it has one, in the place of each. A result is rewritten once, however many of them it holds. */
export function replaceMedia(refused: readonly Refused[]): Edit[] {
  const replacementOf = ({
    media,
    message,
    replacement = note(`${an(media)} was removed here: ${message}.`),
  }: Refused): string => (media.url && /^https?:/i.test(media.url) ? `${replacement} ${media.url}` : replacement);
  return [...groupBy(refused, ({ holder }) => holder)].flatMap(([holder, held]): Edit[] => {
    const texts = new Map<Part, string>(held.map((each) => [each.media, replacementOf(each)]));
    if (holder.kind === 'result')
      return [{ op: 'replace', target: holder, content: holder.content.map((part) => texts.get(part) ?? part) }];
    const content = [...texts.values()];
    return [drop(holder), { op: 'insert', target: holder, role: holder.message.role, content, carries: [holder] }];
  });
}

/** Whether text can take its place. A screenshot that answers a computer call has to be an image. */
export const isReplaceable = ({ holder }: HeldMedia): boolean => holder.kind !== 'result' || !holder.fixedShape;

/** Reports one fault for each part that holds refused media, whose fix puts text in their place. */
export function reportRefused(refused: readonly Refused[], report: (fault: Fault) => void): void {
  if (refused.length === 0) return;
  for (const held of groupBy(refused, ({ holder }) => holder).values()) {
    const first = held.find(({ warnOnly }) => !warnOnly) ?? (held[0] as Refused);
    const { holder, message, warnOnly } = first;
    report({ at: holder, message, warnOnly, fix: isReplaceable(first) ? () => replaceMedia(held) : undefined });
  }
}

/** Finds a string in a media block by its value, since each format has it in another field. The path starts at the message. */
export function stringIn(media: Media, wanted: (text: string) => boolean): { path: Path; text: string } | undefined {
  const block = valueAt(media.message.raw, media.path);
  if (typeof block === 'string') return wanted(block) ? { path: media.path, text: block } : undefined;
  const path = findField(block, 3, (value) => typeof value === 'string' && wanted(value));
  return path && { path: [...media.path, ...path], text: valueAt(block, path) as string };
}
