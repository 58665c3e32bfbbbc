import type { JsonObject } from '../../json/value.js';
import type { Edit } from '../../model/edits.js';
import type { ActiveHost } from '../../model/host.js';
import type { HeldMedia } from '../../model/media.js';
import { note } from '../../model/notes.js';
import { defineRule } from '../../model/rule.js';
import type { Media } from '../../model/transcript.js';
import { hostsWith } from '../../targets/hosts.js';
import { imageSize } from '../../tokens/image-size.js';
import { text, user } from '../examples.js';
import { isReplaceable, replaceMedia } from './fixes.js';

/** The Claude models whose window is 200,000 tokens. */
const SHORT_WINDOW = /claude-(3|haiku-4|(opus|sonnet)-4([.-][015]\b|-20|@|$))(?!.*\[1m\])/;
const link = (number: number): JsonObject => ({
  type: 'image_url',
  image_url: { url: `https://example.com/${number}.png` },
});

export const tooManyImages = defineRule({
  name: 'too-many-images',
  severity: { hosts: hostsWith('maxImages'), portable: false },
  summary:
    'The history holds more images than the host takes, those in results included. For Claude, more than 20 are too many if one of them is over 2000 pixels a side.',
  remedy: 'Puts a note in the place of the oldest ones, or of the large ones if those are fewer.',
  refusals: {
    anthropic: 'At least one of the image dimensions exceed max allowed size for many-image requests: 2000 pixels',
    chat: 'Too many images in request.',
  },
  alsoKnownAs: ['Too much media: … document pages + … images > 100'],
  recognizedBy: [
    /many.image requests?|too (many images|much media)|(number|count) of images|(at most|up to|maximum of|more than|max allowed is) \d+ image/,
    /contains \d+ images|images? (count|limit).{0,20}exceed|image count/,
  ],
  advice:
    'Gateways and Azure have lower limits of their own. `convopack pack --clear-results` removes old results with their images.',
  sources: [
    'damianvtran/local-operator#153',
    'charmbracelet/crush#3810',
    'anthropics/claude-code#3397',
    'experientiallabs/experiential#786',
    'earendil-works/pi#120',
  ],
  example: { broken: [user([text('Compare these.'), ...[1, 2, 3, 4, 5, 6].map(link)])], options: { target: 'groq' } },
  needs: 'media',
  check({ media, hosts, transcript, options }, report) {
    const images = media.filter(({ media }) => media.medium === 'image');
    if (images.length === 0) return;
    const oldest = (limit: number): HeldMedia[] => images.filter(isReplaceable).slice(0, images.length - limit);
    const refuse = (at: HeldMedia | undefined, message: string, removed: HeldMedia[], warnOnly = false): void => {
      const replacement = note('an image was removed here: the conversation held more than the model takes.');
      const fix = (): Edit[] => replaceMedia(removed.map((held) => ({ ...held, message, replacement })));
      report({ at: at?.holder, message, warnOnly, fix: removed.length > 0 ? fix : undefined });
    };
    const isShort = SHORT_WINDOW.test(options.modelNameFor(transcript) ?? '');
    const limitOf = (host: ActiveHost, short: boolean): number =>
      (short ? host.maxImagesInShortWindow : undefined) ?? host.maxImages ?? Number.POSITIVE_INFINITY;
    const exceed = (limit: number, warnOnly: boolean): void =>
      refuse(images[limit], `there are ${images.length} images, and ${limit} are allowed`, oldest(limit), warnOnly);

    const limit = Math.min(...hosts.map((host) => limitOf(host, isShort)));
    if (images.length > limit) return exceed(limit, false);
    const { count, side } = hosts.find(({ manyImages }) => manyImages)?.manyImages ?? {};
    const large =
      count && side && images.length > count ? images.filter(({ media }) => longerSideOf(media) > side) : [];
    if (count && large.length > 0) {
      const removed = large.length <= images.length - count && large.every(isReplaceable) ? large : oldest(count);
      return refuse(
        large[0],
        `there are ${images.length} images, and beyond ${count} none may be over ${side} pixels a side`,
        removed,
      );
    }
    const doubtful = Math.min(...hosts.map((host) => limitOf(host, true)));
    if (images.length > doubtful) exceed(doubtful, true);
  },
});

function longerSideOf({ data }: Media): number {
  const { width = 0, height = 0 } = (data && imageSize(data)) || {};
  return Math.max(width, height);
}
