import type { Path } from '../../json/value.js';
import { setField } from '../../model/edits.js';
import { typeOfBytes } from '../../model/media.js';
import { isBlank, note } from '../../model/notes.js';
import { defineRule, type RuleContext } from '../../model/rule.js';
import type { Media } from '../../model/transcript.js';
import { hostsWith } from '../../targets/hosts.js';
import { textFromBase64 } from '../../util/base64.js';
import { claude, image, text, user } from '../examples.js';
import { an, type Refused, reportRefused, stringIn } from './fixes.js';

const NOT_BASE64 = /[^\w+/=\s-]/;
const END = 512;
const MARKS_OF_A_CUT = [...'[(<{.,:*%…\ufffd'];
const DATA_URL = /^data:[^,]{0,200};base64,/;
/** The schemes of the links that some provider fetches. */
const LINK = /^(https?|gs|s3):/i;
/** No image begins with this much plain text, or with a tag or a brace. */
const PLAIN_TEXT = /^\s*[<{][ -~\s]{4}|^[ -~\s]{32}/;

export const invalidMediaData = defineRule({
  name: 'invalid-media-data',
  severity: { hosts: hostsWith('refusedImages') },
  summary:
    'The data of an image or a document is empty, is not base64, or is text such as an error page. Every later request is refused for it.',
  remedy:
    'Puts a note in its place. Where only a `data:` prefix is missing or is one too many, mends that and keeps the data.',
  refusals: {
    anthropic: 'image.source.base64: invalid base64 data',
    responses:
      "Invalid 'input[…].image_url'. Expected a base64-encoded data URL with an image MIME type, but got empty base64-encoded bytes.",
    chat: "Invalid image URL: 'messages[…].image_url.url'. Expected a base64-encoded data URL with an image MIME type",
  },
  alsoKnownAs: ['Could not process image', 'image cannot be empty'],
  recognizedBy: [
    /^(?!.*thought.?signature).*?((invalid|not valid|empty|malformed|illegal|incorrect) base64|base64.{0,40}(invalid|cannot be decoded|decod(e|ing) (failed|error)))/,
    /(could not|unable to|failed to|cannot) (process|decode|identify|load|read) (the |input |provided )*image/,
    /\bimage.{0,30}(cannot be empty|is empty|is not valid|is invalid|is corrupt)|(not|does not represent) a valid image/,
    /invalid (png|jpeg) image|invalid.image.(data|url)|image.parse.error|invalid_base64|without the data: prefix|an image in the conversation could not be processed/,
    /pdf specified was not valid|document has no pages|pdf cannot be empty|must have one initialized field/,
  ],
  advice:
    'An image can also be cut short or damaged past its header, which cannot be seen offline. Find the newest images with `convopack show`, and replace the one that does not open with text.',
  sources: [
    'Yeachan-Heo/gajae-code#2813',
    'anthropics/claude-code#53228',
    'anomalyco/opencode#23983',
    'Alibaba-NLP/OmniSearch#3',
    'MoonshotAI/kimi-code#2249',
    'NousResearch/hermes-agent#69078',
  ],
  example: { broken: claude([user([text('Read this chart.'), image('[not stored]')])]) },
  needs: 'media',
  check(context, report) {
    const refused: Refused[] = [];
    for (const held of context.media) {
      const { media, holder } = held;
      const mended = withRightPrefix(media, context);
      const flaw = mended ? undefined : flawOf(media, context);
      if (mended)
        report({
          at: holder,
          message: `the data of ${an(media)} ${mended.flaw}`,
          fix: () => [setField(holder, mended.path, mended.text)],
        });
      else if (flaw)
        refused.push({
          ...held,
          message: `the data of ${an(media)} ${flaw}`,
          replacement: note(`${an(media)} was removed here: its data ${flaw}.`),
        });
    }
    reportRefused(refused, report);
  },
});

function flawOf({ data, url, medium, mimeType }: Media, { hosts }: RuleContext): string | undefined {
  if (data === undefined) {
    const fetchesOnlyLinks = hosts.some(({ name }) => name === 'openai' || name === 'anthropic');
    return fetchesOnlyLinks && medium === 'image' && url !== undefined && !LINK.test(url)
      ? 'is neither base64 nor a link'
      : undefined;
  }
  if (isBlank(data)) return 'is empty';
  if (!isBase64(data)) return 'is not base64';
  if (typeOfBytes(data) || (medium !== 'image' && mimeType !== 'application/pdf')) return undefined;
  const start = textFromBase64(data.slice(0, 1400));
  return PLAIN_TEXT.test(start) && !start.includes('%PDF') ? 'is text' : undefined;
}

/** A pattern takes 2 ms a megabyte, so only the ends get one. The middle is searched for what marks a cut in it. */
function isBase64(data: string): boolean {
  return !NOT_BASE64.test(data.slice(0, END) + data.slice(-END)) && !MARKS_OF_A_CUT.some((mark) => data.includes(mark));
}

/** OpenAI's APIs want a data URL, and the others want bare base64. */
function withRightPrefix(
  media: Media,
  { transcript: { format }, hosts }: RuleContext,
): { flaw: string; path: Path; text: string } | undefined {
  if (!media.data || !format.api) return undefined;
  if (format.api !== 'chat' && format.api !== 'responses') {
    const found = stringIn(media, (text) => DATA_URL.test(text));
    return found && { flaw: 'has a data: prefix', path: found.path, text: found.text.replace(DATA_URL, '') };
  }
  const type = media.mimeType === undefined && hosts.some(({ name }) => name === 'openai') && typeOfBytes(media.data);
  const found = type ? stringIn(media, (text) => text === media.data) : undefined;
  return found && { flaw: 'lacks its data: prefix', path: found.path, text: `data:${type};base64,${found.text}` };
}
