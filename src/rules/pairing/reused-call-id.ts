import { idSource, rename } from '../../model/ids.js';
import { defineRule } from '../../model/rule.js';
import { lazy } from '../../util/collections.js';
import { calling, chatCall, tool, user } from '../examples.js';
import { named } from '../fixes.js';

export const reusedCallId = defineRule({
  name: 'reused-call-id',
  severity: { default: 'warning' },
  summary:
    'A call has the id of one in an earlier turn. The large providers accept that; some hosts and clients do not.',
  remedy: 'Renames the later call and its result.',
  refusals: { responses: 'Duplicate function_call_output for call_id' },
  sources: ['NousResearch/hermes-agent#111443'],
  example: {
    broken: [
      user(),
      calling(chatCall('t1')),
      tool('t1'),
      calling(chatCall('t1', 'tide', '{"port":"Cork"}')),
      tool('t1', '05:40'),
    ],
  },
  needs: 'calls',
  check({ transcript, pairing }, report) {
    if (pairing.exchanges.length < 2) return;
    const fresh = lazy(() => idSource(transcript));
    const lastTurns = new Map<string, number>();
    for (const exchange of pairing.exchanges) {
      const { call, turn } = exchange;
      const { id } = call;
      if (!id) continue;
      if ((lastTurns.get(id) ?? turn.index) !== turn.index) {
        report({
          at: call,
          message: `${named(call)} reuses the id of a call in an earlier turn`,
          fix: () => rename(exchange, fresh()(id)),
        });
      }
      lastTurns.set(id, turn.index);
    }
  },
});
