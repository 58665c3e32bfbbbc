import type { JsonObject } from '../../json/value.js';
import { deleteField, messageOf } from '../../model/edits.js';
import type { CacheMark } from '../../model/format.js';
import { defineRule } from '../../model/rule.js';
import { claude, text, user } from '../examples.js';

/** Anthropic and Bedrock both refuse a request with more marks than this. */
export const MAX_MARKS = 4;
const marked = (words: string, ttl: string): JsonObject => ({
  ...text(words),
  cache_control: { type: 'ephemeral', ttl },
});

export const invalidCacheMark = defineRule({
  name: 'invalid-cache-mark',
  severity: { default: 'error' },
  summary:
    'A request has more than four cache marks, a one-hour mark after a five-minute one, or a mark on a block that takes none. On Bedrock, that includes a document that is not a PDF, and any block for a model without caching (strands-agents/harness-sdk#1966, #3758).',
  remedy: 'Removes the offending marks; of too many, the oldest in the history.',
  refusals: { anthropic: 'A maximum of 4 blocks with cache_control may be provided' },
  alsoKnownAs: [
    "a ttl='1h' cache_control block must not come after a ttl='5m' cache_control block",
    'cache_control cannot be set for empty text blocks',
    'You invoked an unsupported model or your request did not allow prompt caching',
  ],
  recognizedBy: [/blocks with cache_control|cache_control (block must not|cannot be set)|cache ?points?\b/],
  sources: ['https://platform.claude.com/docs/en/build-with-claude/prompt-caching'],
  example: { broken: claude([user([marked('The tide tables.', '5m'), marked('Tide at Brest?', '1h')])]) },
  check({ transcript, options }, report) {
    const cacheMarks = transcript.format.write?.cacheMarks;
    const marks = cacheMarks?.list(transcript) ?? [];
    if (marks.length === 0) return;
    // In a log, marks gather over many requests.
    const warnOnly = transcript.purpose !== 'request';
    const refuse = ({ at, field }: CacheMark, message: string): void =>
      report({ at, field, message, warnOnly, fix: () => [deleteField(at, field)] });
    const lacksCache = cacheMarks?.lacksCache?.(options.modelNameFor(transcript) ?? '');
    let short = false;
    const sound = marks.filter((mark) => {
      if (lacksCache) refuse(mark, 'the model has no prompt cache');
      else if (mark.refusal) refuse(mark, mark.refusal);
      else if (mark.long && short) refuse(mark, 'a one-hour cache mark comes after a five-minute one');
      else {
        short ||= !mark.long;
        return true;
      }
      return false;
    });
    const inHistory = ({ at }: CacheMark): boolean => at !== undefined && messageOf(at).index >= 0;
    const expendable = [...sound.filter(inHistory).slice(0, -1), ...sound.filter((mark) => !inHistory(mark))];
    for (const mark of expendable.slice(0, Math.max(0, sound.length - MAX_MARKS))) {
      refuse(mark, `the request has ${sound.length} cache marks, and ${MAX_MARKS} are allowed`);
    }
  },
});
