import { drop } from '../../model/edits.js';
import { idSource, rename } from '../../model/ids.js';
import { clashesIn } from '../../model/pairing.js';
import { defineRule } from '../../model/rule.js';
import { lazy } from '../../util/collections.js';
import { calling, chatCall, tool, user } from '../examples.js';
import { named } from '../fixes.js';

export const duplicateCallId = defineRule({
  name: 'duplicate-call-id',
  severity: { default: 'error', apis: { chat: 'error', anthropic: 'error', gemini: 'error', bedrock: 'error' } },
  summary: 'Two calls of one turn share an id.',
  remedy:
    'Renames the later call and its result, pairing them by order. A copy of a call that has no result of its own is dropped.',
  refusals: {
    chat: "messages with role 'tool' must be a response to a preceeding message with 'tool_calls'.",
    anthropic: '`tool_use` ids must be unique',
    bedrock: 'The toolUse blocks at messages.….content contain duplicate Ids',
    gemini: 'Request contains an invalid argument.',
  },
  alsoKnownAs: ['Duplicate tool call id … in assistant message'],
  recognizedBy: [
    /tool_use ids must be unique|duplicate tool.(call|use).ids?\b|tooluse blocks.{0,60}duplicate|tool call id \S+ is duplicated/,
  ],
  sources: ['pydantic/pydantic-ai, in its recorded exchanges'],
  example: {
    broken: [
      user(),
      calling(chatCall('t1'), chatCall('t1', 'tide', '{"port":"Cork"}')),
      tool('t1'),
      tool('t1', '05:40'),
    ],
  },
  needs: 'calls',
  check({ transcript, pairing }, report) {
    const fresh = lazy(() => idSource(transcript));
    for (const { exchange, isCopy } of clashesIn(pairing)) {
      const { call } = exchange;
      report({
        at: call,
        message: `${named(call)} has the id of an earlier call in the same turn`,
        fix: () => (isCopy ? [drop(call)] : rename(exchange, fresh()(call.id ?? ''))),
      });
    }
  },
});
