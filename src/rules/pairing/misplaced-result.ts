import { isCounted } from '../../model/pairing.js';
import { defineRule } from '../../model/rule.js';
import { calling, chatCall, tool, user } from '../examples.js';
import { named } from '../fixes.js';
import { danglingCall } from './dangling-call.js';

export const misplacedResult = defineRule({
  name: 'misplaced-result',
  severity: { default: 'error' },
  summary:
    'A result is in the history, but not directly after its call: something was said in between, or the order was lost.',
  remedy: 'Moves the result to its call.',
  refusals: {
    ...danglingCall.refusals,
    responses: 'No tool call found for function call output with call_id …',
  },
  alsoKnownAs: [
    "Unexpected role 'tool' after role 'user'",
    "Unexpected role 'tool' after role 'system'",
    "'tool_call_id' of '…' not found in 'tool_calls' of previous message.",
  ],
  recognizedBy: [/unexpected role tool after|result does not follow tool call/],
  sources: [
    'https://platform.claude.com/docs/en/agents-and-tools/tool-use/handle-tool-calls',
    'cloudwego/eino-ext#571',
  ],
  example: { broken: [user(), calling(chatCall('t1')), user('In local time, please.'), tool('t1')] },
  needs: 'mispairing',
  check({ transcript, pairing }, report) {
    const { turns } = transcript.format;
    for (const exchange of pairing.exchanges) {
      const { call, result, adjacent, duplicates } = exchange;
      // Where there are duplicates, which of them stays is settled first.
      if (!result || adjacent || duplicates.length > 0) continue;
      const early = result.message.index < call.message.index;
      if (!early && (turns.results === 'anywhere' || call.deferred)) continue;
      report({
        at: result,
        tool: call.name,
        message: `the result of ${named(call)} ${early ? 'comes before the call' : 'does not directly follow the call'}`,
        warnOnly: result.pairingUnenforced || isCounted(exchange, turns),
        fix: () => [{ op: 'move', target: result, call }],
      });
    }
  },
});
