import { drop, type Edit, insertMessage } from '../../../model/edits.js';
import { note } from '../../../model/notes.js';
import { defineRule } from '../../../model/rule.js';
import type { Part } from '../../../model/transcript.js';
import { calling, chatCall, text, tool, user } from '../../../rules/examples.js';
import { moveMediaOut, named, runEnds } from '../../../rules/fixes.js';
import { oversizedImage } from '../../../rules/media/oversized-image.js';
import { lazy } from '../../../util/collections.js';

const isImage = (part: Part): boolean => part.kind === 'media' && part.medium === 'image';
const image = { type: 'image_url', image_url: { url: 'https://example.com/chart.png' } };

export const misplacedImage = defineRule({
  name: 'misplaced-image',
  severity: { default: 'error' },
  after: oversizedImage,
  summary: 'An image is in a tool, assistant or system message. Only a user message may hold one.',
  remedy: 'Moves it to a user message that follows, labelled with where it came from.',
  refusals: { chat: "Image URLs are only allowed for messages with role 'user'" },
  recognizedBy: [/images?( urls)? (are|is) only allowed (for|in)/],
  sources: ['ChatCompletionToolMessageParam in the openai SDK'],
  example: { broken: [user(), calling(chatCall('t1')), tool('t1', [text('The chart:'), image])] },
  needs: 'media',
  check({ transcript, model }, report) {
    const ends = lazy(() => runEnds(transcript));
    // Compatible hosts pass images on to models that take them anywhere.
    const warnOnly = model !== undefined && model.family !== 'openai';
    for (const message of transcript.messages) {
      if (message.role === 'user') continue;
      for (const at of message.parts) {
        if (at.kind === 'result' && at.content.some(isImage)) {
          report({
            at,
            message: `${named(at)} holds an image`,
            warnOnly,
            fix: () => moveMediaOut(at, ends(), isImage),
          });
        } else if (isImage(at)) {
          const caption = note(`an image from the ${message.role} message before this one.`);
          const fix = (): Edit[] => [drop(at), insertMessage(message.index + 1, 'user', caption, { raw: at.raw })];
          report({ at, message: `an image is in a message of the ${message.role}`, warnOnly, fix });
        }
      }
    }
  },
});
