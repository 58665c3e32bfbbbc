import { drop } from '../../model/edits.js';
import { defineRule } from '../../model/rule.js';
import { assistant, text, toolResult, user } from '../examples.js';
import { named } from '../fixes.js';

export const orphanServerResult = defineRule({
  name: 'orphan-server-result',
  severity: { default: 'error' },
  summary: 'The result of a tool that the provider runs has no call.',
  remedy: 'Drops it: only the provider can read its content.',
  refusals: {
    anthropic: 'Each `web_search_tool_result` block must have a corresponding `server_tool_use` block before it.',
  },
  recognizedBy: [/corresponding (server|mcp)_tool_use/],
  sources: ['anthropics/claude-code#64383'],
  example: {
    broken: [
      user(),
      assistant([{ ...toolResult('srvtoolu_1', []), type: 'web_search_tool_result' }, text('High at 06:10.')]),
    ],
  },
  needs: 'mispairing',
  check({ pairing }, report) {
    for (const result of pairing.orphans) {
      if (!result.server || result.standalone) continue;
      report({
        at: result,
        message: `the server's ${named(result)} answers no call`,
        warnOnly: result.pairingUnenforced,
        fix: () => [drop(result)],
      });
    }
  },
});
