import { type Edit, setField } from '../../model/edits.js';
import { typeOfBytes } from '../../model/media.js';
import { label } from '../../model/notes.js';
import { defineRule } from '../../model/rule.js';
import type { Media } from '../../model/transcript.js';
import { hostsWith } from '../../targets/hosts.js';
import { claude, image, PNG, text, user } from '../examples.js';
import { stringIn } from './fixes.js';

export const wrongMediaType = defineRule({
  name: 'wrong-media-type',
  severity: { hosts: { ...hostsWith('checksImageType'), openai: 'error' } },
  summary:
    "An image's stated type is not the type of its bytes, usually because it was taken from the file's name. OpenAI minds only if the stated type is no image's.",
  remedy: 'States the type that the bytes have.',
  refusals: {
    anthropic: 'The image was specified using the … media type, but the image appears to be a … image',
    bedrock: 'The detected file MIME type … does not match the expected type',
    responses: 'Expected a base64-encoded data URL with an image MIME type, but got unsupported MIME type',
  },
  alsoKnownAs: ['Image does not match the provided media type'],
  recognizedBy: [
    /image appears to be|(does not|doesnt) match.{0,30}(media|mime|expected) type|(media|mime) type.{0,40}(does not match|mismatch)/,
    /media_type: input should be image|but got unsupported mime type/,
  ],
  sources: ['vybestack/llxprt-code#2130', 'openai/codex#5346', 'anomalyco/opencode#19555', 'ziatdinovmax/SciLink#382'],
  example: { broken: claude([user([text('Read this chart.'), image(PNG, 'image/jpeg')])]) },
  needs: 'media',
  check({ media: found, hosts }, report) {
    for (const { media, holder } of found) {
      const { data, medium, mimeType: stated } = media;
      const actual = medium === 'image' && data && typeOfBytes(data);
      if (!actual || stated === undefined || stated === actual || stated === 'image/*') continue;
      if (!hosts.some(({ checksImageType }) => checksImageType) && /^image\/./.test(stated)) continue;
      const edit = restate(media, stated, actual);
      report({
        at: holder,
        message: `an image is stated to be ${label(stated)}, and its bytes are ${actual}`,
        fix: edit && (() => [edit]),
      });
    }
  },
});

/** A format states the type in a data URL, in a field of its own, or by its second half alone. */
function restate(media: Media, stated: string, actual: string): Edit | undefined {
  const subtypeOf = (type: string): string => type.slice(type.indexOf('/') + 1);
  const url = stringIn(media, (text) => text.startsWith(`data:${stated}`));
  if (url) return setField(media, url.path, `data:${actual}${url.text.slice(`data:${stated}`.length)}`);
  const whole = stringIn(media, (text) => text === stated && text !== media.medium);
  if (whole) return setField(media, whole.path, actual);
  const half = stringIn(media, (text) => text === subtypeOf(stated) && text !== media.medium);
  return half && setField(media, half.path, subtypeOf(actual));
}
