import { drop } from '../../model/edits.js';
import { defineRule } from '../../model/rule.js';
import { lazy } from '../../util/collections.js';
import { assistant, text, toolUse, user } from '../examples.js';
import { named } from '../fixes.js';

export const danglingServerCall = defineRule({
  name: 'dangling-server-call',
  severity: { default: 'error' },
  summary:
    'A tool that the provider runs has no result, though its turn is over. A paused turn was taken for a finished one.',
  remedy: "Drops the call. A provider's result is never made up.",
  refusals: {
    anthropic: '`web_search` tool use with id … was found without a corresponding `web_search_tool_result` block',
  },
  recognizedBy: [/without a corresponding \w+_tool_result/],
  sources: ['https://platform.claude.com/docs/en/agents-and-tools/tool-use/server-tools'],
  example: {
    broken: [
      user(),
      assistant([text('Searching.'), { ...toolUse('srvtoolu_1'), type: 'server_tool_use' }]),
      user('Never mind.'),
    ],
  },
  needs: 'mispairing',
  check({ transcript, pairing }, report) {
    // A turn goes on for as long as nothing but results follows it.
    const lastSpeech = lazy(() =>
      transcript.messages.findLastIndex(({ parts }) => parts.some(({ kind }) => kind !== 'result')),
    );
    for (const { call, result, turn } of pairing.exchanges) {
      if (result || !call.server || call.deferred || turn.last.index >= lastSpeech()) continue;
      report({ at: call, message: `the server's ${named(call)} has no result`, fix: () => [drop(call)] });
    }
  },
});
