import { defineRule } from '../../model/rule.js';
import { calling, chatCall, user } from '../examples.js';
import { danglingCall, reportUnanswered } from './dangling-call.js';

export const pendingCall = defineRule({
  name: 'pending-call',
  // Every client answers such a call itself.
  severity: { default: 'error', sessions: 'warning' },
  summary:
    'The history ends on a call that has no result. In training data that is how calling is taught, and no fault.',
  remedy: danglingCall.remedy,
  refusals: danglingCall.refusals,
  sources: ['aliasrobotics/cai#111', 'openai/openai-agents-python#2317'],
  example: { broken: [user(), calling(chatCall('t1'))] },
  needs: 'mispairing',
  check(context, report) {
    if (context.transcript.purpose !== 'training') reportUnanswered(context, report, true);
  },
});
