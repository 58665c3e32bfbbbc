import { idSource, rename } from '../../model/ids.js';
import { defineRule } from '../../model/rule.js';
import { lazy } from '../../util/collections.js';
import { calling, chatCall, tool, user } from '../examples.js';
import { named } from '../fixes.js';

export const missingCallId = defineRule({
  name: 'missing-call-id',
  severity: { default: 'error' },
  summary: 'A call has no id, or its result has lost it. The pair was matched because no other match is possible.',
  remedy: "Gives the result its call's id, or both a new one.",
  refusals: { chat: "Missing parameter 'tool_call_id': messages with role 'tool' must have a 'tool_call_id'." },
  recognizedBy: [
    /(missing|without) (required )?(parameter|field|property):? \S*tool_call_id|tool_call_id.{0,20}(field required|is (missing|required))|call_id: empty string|tool call id has to be defined|tool_use\.id: field required/,
  ],
  sources: ['ChatCompletionToolMessageParam in the openai SDK'],
  example: { broken: [user(), calling(chatCall('t1')), tool('')] },
  needs: 'calls',
  check({ transcript, pairing }, report) {
    const fresh = lazy(() => idSource(transcript));
    for (const exchange of pairing.exchanges) {
      const { call, result } = exchange;
      const { id } = call;
      if (id === '') {
        report({
          at: call,
          message: `${named(call)} has no id`,
          fix: () => rename(exchange, result?.id || fresh()(call.name)),
        });
      } else if (id !== undefined && result?.id === '') {
        report({
          at: result,
          tool: call.name,
          message: `the result of ${named(call)} has no id`,
          fix: () => rename(exchange, id),
        });
      }
    }
  },
});
