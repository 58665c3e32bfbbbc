import { defineRule } from '../../model/rule.js';
import type { Result } from '../../model/transcript.js';
import { unreadTextOf } from '../../model/unread.js';
import { lazy } from '../../util/collections.js';
import { assistant, tool, user } from '../examples.js';
import { closeOrphan, named, runEnds } from '../fixes.js';

export const orphanResult = defineRule({
  name: 'orphan-result',
  severity: { default: 'error' },
  summary: 'A result has no call, usually because a trimmer cut between them.',
  remedy: 'Turns it into user text, fenced and labelled as tool output. `--orphans drop` removes it instead.',
  refusals: {
    chat: "messages with role 'tool' must be a response to a preceeding message with 'tool_calls'.",
    responses: 'No tool call found for function call output with call_id …',
    anthropic: 'unexpected `tool_use_id` found in `tool_result` blocks',
    gemini: 'Please ensure that function response turn comes immediately after a function call turn',
    bedrock: 'The number of toolResult blocks … exceeds the number of toolUse blocks of previous turn',
  },
  alsoKnownAs: [
    "'tool_call_id' of '…' not found in 'tool_calls' of previous message.",
    'Unexpected tool call id … in tool results',
  ],
  recognizedBy: [
    /must be a response to a prece+ding|no tool call found for|unexpected tool_use_id|must have a corresponding tool_use block|tool.call.id.{0,60}(not found|is not found|does not match)|tool (id|result).{0,60}(not found|does not follow)/,
    /function response turn comes immediately after|toolresult blocks.{0,80}exceeds the number|unexpected tool call id|no previous assistant message with a tool call/,
  ],
  sources: [
    'FoundationAgents/OpenManus#744',
    'earendil-works/pi#6832',
    'anthropics/claude-code#18947',
    'BerriAI/litellm#26755',
    'pydantic/pydantic-ai#2327',
  ],
  example: { broken: [tool('t1'), assistant(), user('And at Cork?')] },
  needs: 'mispairing',
  check({ transcript, pairing, options }, report) {
    const ends = lazy(() => runEnds(transcript));
    for (const result of pairing.orphans) {
      if (result.server || result.standalone) continue;
      report({
        at: result,
        message: `${named(result)} answers no call`,
        warnOnly: result.pairingUnenforced,
        fix: isUnread(result) ? undefined : () => closeOrphan(result, options, ends),
      });
    }
  },
});

/** A result with no content and with unread text may have its output there, which a demotion would lose. */
function isUnread({ content, message }: Result): boolean {
  return content.length === 0 && unreadTextOf(message).length > 0;
}
