import type { JsonObject } from '../../json/value.js';
import { defineRule } from '../../model/rule.js';
import { describeLoop, loopsIn } from '../../policy/loops.js';
import { calling, chatCall, tool, user } from '../examples.js';

const round = (id: string): JsonObject[] => [calling(chatCall(id)), tool(id)];

export const toolLoop = defineRule({
  name: 'tool-loop',
  severity: { default: 'warning' },
  summary:
    'The agent makes one call, or a short cycle of calls, again and again with the same results, or keeps getting one error. No provider refuses that, but each round is paid for.',
  example: { broken: [user(), ...round('t1'), ...round('t2'), ...round('t3')], mended: [user(), ...round('t1')] },
  needs: 'calls',
  check({ transcript, pairing, options }, report) {
    for (const loop of loopsIn(transcript, pairing, options.policyFor(transcript.format))) {
      report({ at: loop.first, message: describeLoop(loop) });
    }
  },
});
