/** The images, sounds and documents of a conversation, and what their bytes say about them. */
import type { Media, Result, Transcript } from './transcript.js';

export interface HeldMedia {
  media: Media;
  /** The part of the message: the media itself, or the result that holds it. */
  holder: Media | Result;
}

export function mediaIn({ messages }: Transcript): HeldMedia[] {
  const found: HeldMedia[] = [];
  for (const { parts } of messages) {
    for (const holder of parts) {
      if (holder.kind === 'media') found.push({ media: holder, holder });
      else if (holder.kind === 'result' && !holder.server)
        for (const media of holder.content) if (media.kind === 'media') found.push({ media, holder });
    }
  }
  return found;
}

/** The bytes with which each type of file begins, in base64 of either alphabet. */
const SIGNATURES: readonly [start: RegExp, mimeType: string][] = [
  [/^iVBORw0KGg/, 'image/png'],
  [/^[/_]9j[/_]/, 'image/jpeg'],
  [/^R0lGOD/, 'image/gif'],
  [/^UklGR.{7}RUJQ/, 'image/webp'],
  [/^JVBERi/, 'application/pdf'],
  [/^Qk.{6}AAAA/, 'image/bmp'],
  [/^(SUkqA|TU0AK)/, 'image/tiff'],
  [/^AAAA.{2}Z0eXBoZW[lv]/, 'image/heic'],
  [/^AAAA.{2}Z0eXBhdml/, 'image/avif'],
  [/^PHN2Z/, 'image/svg+xml'],
];

export const typeOfBytes = (base64: string): string | undefined =>
  SIGNATURES.find(([start]) => start.test(base64))?.[1];
