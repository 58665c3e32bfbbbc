import { typeOfBytes } from '../../model/media.js';
import { label, quotedDocument } from '../../model/notes.js';
import { defineRule } from '../../model/rule.js';
import { hostsWith } from '../../targets/hosts.js';
import { textFromBase64 } from '../../util/base64.js';
import { claude, image, text, user } from '../examples.js';
import { an, type Refused, reportRefused } from './fixes.js';
import { wrongMediaType } from './wrong-media-type.js';

/** The header of a bitmap. */
const BMP = 'Qk02AAAAAAAAADYAAAAoAAAA';
const TEXT_TYPE = /^text\/|[/+](json|xml|yaml)$/;

export const unsupportedMedia = defineRule({
  name: 'unsupported-media',
  severity: { hosts: hostsWith('refusedImages') },
  summary:
    "An image is of a type that the host does not read. Most take only PNG, JPEG, GIF and WebP, and Gemini takes no GIF. Anthropic's API takes no document in base64 but a PDF.",
  remedy:
    'Puts a note in its place, or its text if it is text: convopack does not convert images. The original stays in the input, or in its backup.',
  refusals: {
    anthropic: "image.source.base64.media_type: Input should be 'image/jpeg', 'image/png', 'image/gif' or 'image/webp'",
    chat: 'You uploaded an unsupported image.',
    gemini: 'Unsupported MIME type: …',
  },
  recognizedBy: [
    /(unsupported|invalid) (image|media|mime|file)[ _]?(format|type|mime)|unsupported image|only image types|media_type: input should be/,
    /(media|mime) ?type.{0,60}not supported|image (format|type).{0,30}not supported|image\.format.{0,80}enum value set/,
  ],
  sources: [
    'anomalyco/opencode#19555',
    'anthropics/claude-code#55338',
    'QwenLM/qwen-code#9295',
    'MoonshotAI/kimi-code#1536',
    'https://ai.google.dev/gemini-api/docs/image-understanding',
  ],
  explains: [wrongMediaType],
  example: { broken: claude([user([text('Read this chart.'), image(BMP, 'image/bmp')])]) },
  needs: 'media',
  check({ media: found, hosts, transcript }, report) {
    const refused = found.flatMap((held): Refused | [] => {
      const { data, medium, mimeType } = held.media;
      const type = data && (typeOfBytes(data) ?? mimeType?.toLowerCase().replace('/jpg', '/jpeg'));
      // A type that names no format, such as `image/*`, is a framework's way to say that it does not know.
      if (!data || !type || !/\/\w/.test(type)) return [];
      const isRefused =
        medium === 'image'
          ? hosts.some(({ refusedImages }) => refusedImages?.test(type))
          : medium === 'document' && transcript.format.api === 'anthropic' && type !== 'application/pdf';
      if (!isRefused) return [];
      const message = `the host does not read ${an(held.media)} of the type ${label(type)}`;
      return { ...held, message, replacement: TEXT_TYPE.test(type) ? quotedDocument(textFromBase64(data)) : undefined };
    });
    reportRefused(refused, report);
  },
});
