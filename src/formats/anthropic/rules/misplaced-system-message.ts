import { isObject } from '../../../json/value.js';
import { drop, type Edit, setField } from '../../../model/edits.js';
import { defineRule } from '../../../model/rule.js';
import type { Message, Transcript } from '../../../model/transcript.js';
import { trailingThinking } from '../../../rules/content/trailing-thinking.js';
import { claude, system, user } from '../../../rules/examples.js';
import { isOnlyText } from '../../../rules/fixes.js';
import { textBlock } from '../../kit/content.js';

const PLACEMENT = 'a system message must follow a user turn, and come last or before the answer to it';

export const misplacedSystemMessage = defineRule({
  name: 'misplaced-system-message',
  severity: { default: 'error' },
  after: trailingThinking,
  summary:
    'A `system` message opens the history, or does not stand between a user turn and the answer to it, or the model takes none.',
  remedy:
    'Moves it after the next user turn. A leading one, or one that the model does not take, joins the `system` field.',
  refusals: { anthropic: "role 'system' is not supported on this model" },
  alsoKnownAs: ['Unexpected role "system". The Messages API accepts a top-level `system` parameter'],
  recognizedBy: [
    /role system is not supported|unexpected role system\. the messages api|system message must (follow|precede)/,
  ],
  sources: ['https://platform.claude.com/docs/en/build-with-claude/mid-conversation-system-messages'],
  example: { broken: claude([system(), user()]), options: { from: 'anthropic' } },
  check({ transcript, model }, report) {
    const { messages, root } = transcript;
    const hoisted: Message[] = [];
    let previous: Message | undefined;
    for (const at of messages) {
      if (at.role !== 'system') {
        previous = at;
        continue;
      }
      const refused = model?.takesSystemMessages === false;
      // One that only configures the output has no known place.
      if (!refused && (at.parts.length === 0 || isAnchored(previous, messages, at.index))) continue;
      const before = refused || !previous ? undefined : nextAnchor(messages, at.index);
      const message = refused ? 'the model takes no system message in the history' : PLACEMENT;
      if (before !== undefined) report({ at, message, fix: () => [{ op: 'move-message', target: at, before }] });
      else if (!isObject(root) || !isOnlyText(at)) report({ at, message });
      else {
        hoisted.push(at);
        report({ at, message, fix: () => (at === hoisted[0] ? hoist(hoisted, transcript) : []) });
      }
    }
  },
});

function isAnchored(previous: Message | undefined, messages: Message[], index: number): boolean {
  const follows = previous?.role === 'user' || previous?.parts.at(-1)?.kind === 'result';
  let next = index + 1;
  while (messages[next]?.role === 'system') next++;
  return follows && (messages[next]?.role ?? 'assistant') === 'assistant';
}

/** The index that follows the next user turn. */
function nextAnchor(messages: Message[], from: number): number | undefined {
  let heard = false;
  for (let index = from + 1; index < messages.length; index++) {
    const role = messages[index]?.role;
    if (heard && role === 'assistant') return index;
    heard ||= role === 'user';
  }
  return heard ? messages.length : undefined;
}

function hoist(messages: Message[], { preamble }: Transcript): Edit[] {
  const parts = [preamble, ...messages].flatMap((message) => message?.parts ?? []);
  const blocks = parts.map(({ raw }) => (typeof raw === 'string' ? textBlock(raw) : raw));
  return [{ ...setField(undefined, ['system'], blocks), carries: parts }, ...messages.map(drop)];
}
