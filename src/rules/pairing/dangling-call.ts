import { clashesIn } from '../../model/pairing.js';
import { defineRule, type Fault, type RuleContext } from '../../model/rule.js';
import { lazy } from '../../util/collections.js';
import { calling, chatCall, user } from '../examples.js';
import { closeCall, named } from '../fixes.js';

export const danglingCall = defineRule({
  name: 'dangling-call',
  severity: { default: 'error' },
  summary: 'A call has no result, and the conversation went on. The provider refuses every later request.',
  remedy:
    'Adds a result which says that none was recorded and that the call may have run. `--dangling drop` removes the call instead.',
  refusals: {
    chat: "An assistant message with 'tool_calls' must be followed by tool messages responding to each 'tool_call_id'.",
    responses: 'No tool output found for function call …',
    anthropic: '`tool_use` ids were found without `tool_result` blocks immediately after',
    gemini:
      'Please ensure that the number of function response parts is equal to the number of function call parts of the function call turn.',
    bedrock: 'Expected toolResult blocks at messages.….content for the following Ids',
  },
  alsoKnownAs: [
    'Not the same number of function calls and responses',
    'API Error: 400 due to tool use concurrency issues',
    'Tool result is missing for tool call …',
  ],
  recognizedBy: [
    /must be followed by tool messages|insufficient tool messages|(did|do) not have (a )?(corresponding )?(response|tool ?(result|message))|no tool output found|without (a corresponding )?tool_result|missing (a )?(tool_result|tool (result|response|output))|tool results? (is|are) missing/,
    /number of function (response parts|calls and responses)|expected toolresult blocks|tool use concurrency|must have a corresponding tool_result/,
  ],
  sources: [
    'aliasrobotics/cai#111',
    'openai/openai-agents-python#2317',
    'https://platform.claude.com/docs/en/agents-and-tools/tool-use/handle-tool-calls',
    'google-gemini/gemini-cli#16216',
    'anomalyco/opencode#41780',
  ],
  example: { broken: [user(), calling(chatCall('t1')), user('Are you still there?')] },
  needs: 'mispairing',
  check: (context, report) => reportUnanswered(context, report, false),
});

/** Reports the unanswered calls of the turn that ends the history, or those of all other turns. */
export function reportUnanswered(
  { transcript, pairing, options }: RuleContext,
  report: (fault: Fault) => void,
  atEnd: boolean,
): void {
  const last = pairing.turns.at(-1);
  const endsOnCalls = last?.last === transcript.messages.at(-1) && last?.exchanges.at(-1)?.call.message === last?.last;
  const copies = lazy(() => new Set(clashesIn(pairing).map(({ exchange, isCopy }) => isCopy && exchange.call)));
  for (const { call, result, turn } of pairing.exchanges) {
    if (result || call.server || call.deferred || (endsOnCalls && turn === last) !== atEnd) continue;
    // A call that was written twice is another rule's finding.
    if (copies().has(call)) continue;
    report({
      at: call,
      message: `${named(call)} has no result${atEnd ? ' yet' : ''}`,
      warnOnly: call.pairingUnenforced,
      fix: () => [closeCall(call, options)],
    });
  }
}
