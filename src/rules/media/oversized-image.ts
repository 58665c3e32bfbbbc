import { note } from '../../model/notes.js';
import { defineRule } from '../../model/rule.js';
import type { Media } from '../../model/transcript.js';
import { imageSize } from '../../tokens/image-size.js';
import { claude, image, text, user } from '../examples.js';
import { reportRefused } from './fixes.js';

const MAX_SIDE = 8000;
const MAX_BASE64 = 5 * 1024 * 1024;
/** The header of a PNG that is 9000 pixels wide. */
const WIDE = image('iVBORw0KGgoAAAANSUhEUgAAIygAAAAKCAIAAAA=');

export const oversizedImage = defineRule({
  name: 'oversized-image',
  severity: { apis: { anthropic: 'error', bedrock: 'error' }, hosts: { anthropic: 'error' } },
  summary: 'An image is larger than 8000 pixels a side, or than 5 MB in base64. Every later request is refused for it.',
  remedy:
    'Puts a note in its place: convopack does not resize images. The original stays in the input, or in its backup.',
  refusals: { anthropic: 'At least one of the image dimensions exceed max allowed size: 8000 pixels' },
  alsoKnownAs: ['image exceeds 5 MB maximum', 'Image was too large.'],
  recognizedBy: [
    /image.{0,60}(exceeds? (the )?(\d+ ?mb|max\w*( allowed)? (size|dimension)(?!.{0,10}many))|too (large|big))/,
  ],
  sources: ['anthropics/claude-code#4778', 'can1357/oh-my-pi#10633'],
  example: { broken: claude([user([text('Read this chart.'), WIDE])]) },
  needs: 'media',
  check({ media }, report) {
    const refused = media.flatMap((held) => {
      const excess = excessOf(held.media);
      return excess
        ? {
            ...held,
            message: `an image is ${excess}`,
            replacement: note(`an image was removed here: it was ${excess}.`),
          }
        : [];
    });
    reportRefused(refused, report);
  },
});

function excessOf(part: Media): string | undefined {
  if (part.medium !== 'image' || !part.data) return undefined;
  if (part.data.length > MAX_BASE64) return `${(part.data.length / 1024 / 1024).toFixed(1)} MB, and 5 MB is allowed`;
  const { width = 0, height = 0 } = imageSize(part.data) ?? {};
  return Math.max(width, height) > MAX_SIDE
    ? `${width} by ${height} pixels, and ${MAX_SIDE} a side is allowed`
    : undefined;
}
