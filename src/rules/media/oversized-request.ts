import type { HeldMedia } from '../../model/media.js';
import { defineRule } from '../../model/rule.js';
import { hostsWith } from '../../targets/hosts.js';
import { sum } from '../../util/collections.js';
import { assistant, claude, text, user } from '../examples.js';
import { isReplaceable, type Refused, replaceMedia } from './fixes.js';

const megabytes = (bytes: number): string => `${(bytes / 1024 / 1024).toFixed(1)} MB`;
/** The share of the limit that the media may take after a repair. The rest is for the text and the next few turns. */
const SHARE_AFTER_REPAIR = 0.75;

export const oversizedRequest = defineRule({
  name: 'oversized-request',
  severity: { hosts: hostsWith('maxBytes') },
  summary:
    'The images and documents of the history come to more bytes than the host takes in one request, however few tokens they count as. For Claude that is 32 MB.',
  remedy: 'Puts a note in the place of the oldest ones, until the rest take three quarters of the limit.',
  refusals: { anthropic: 'Request exceeds the maximum size' },
  alsoKnownAs: ['Request too large'],
  recognizedBy: [
    /^(?!.*too large for.{0,200}(per min|tpm)).*?(request.too.large|(entity|payload|body|content) (is )?too large|request (payload size |body )?exceeds the (maximum (allowed )?(size|number of bytes)|limit)|body exceeds|too many total (text )?bytes|(error|status|code):? 413\b)/,
  ],
  advice:
    'Gateways and clouds have lower limits of their own, which cannot be seen offline. `convopack pack --clear-results` removes old results with their images, and `convopack pack --budget` removes old turns.',
  sources: ['earendil-works/pi#401', 'https://platform.claude.com/docs/en/api/errors'],
  example: {
    get broken() {
      const pdf = {
        type: 'document',
        source: { type: 'base64', media_type: 'application/pdf', data: 'JVBERi0x'.padEnd(17 << 20, 'A') },
      };
      return claude([user([pdf, text('Tide at Brest?')]), assistant(), user([pdf, text('And at Cork?')])]);
    },
  },
  needs: 'media',
  check({ media, hosts }, report) {
    const sizeOf = ({ media }: HeldMedia): number => media.data?.length ?? 0;
    const size = sum(media, sizeOf);
    if (size === 0) return;
    const limit = Math.min(...hosts.map(({ maxBytes }) => maxBytes ?? Number.POSITIVE_INFINITY));
    if (size <= limit) return;
    const message = `the images and documents come to ${megabytes(size)}, and a request may have ${megabytes(limit)}`;
    const removed: Refused[] = [];
    let left = size;
    for (const held of media) {
      if (left <= limit * SHARE_AFTER_REPAIR || sizeOf(held) === 0 || !isReplaceable(held)) continue;
      left -= sizeOf(held);
      removed.push({ ...held, message: 'the request was too large with it' });
    }
    report({ message, fix: removed.length > 0 ? () => replaceMedia(removed) : undefined });
  },
});
