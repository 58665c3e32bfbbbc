import { isJson, stringify } from '../../json/text.js';
import { setField } from '../../model/edits.js';
import { defineRule } from '../../model/rule.js';
import { hostsWith } from '../../targets/hosts.js';
import { calling, chatCall, tool, user } from '../examples.js';
import { asArguments, named } from '../fixes.js';

export const invalidArguments = defineRule({
  name: 'invalid-arguments',
  severity: { apis: { chat: 'warning', responses: 'warning' }, hosts: hostsWith('parsesArguments') },
  summary:
    "A call's arguments are not JSON, usually because the reply was cut short. Hosts that parse them refuse that; the rest cannot be guessed.",
  remedy: 'For a host that parses them, wraps the text as `{"input": …}`.',
  refusals: { chat: 'invalid tool call arguments' },
  recognizedBy: [
    /invalid (tool call|function) arguments|arguments.{0,60}(must be (in |a )?(valid )?json|not (a )?valid json|invalid json)|unterminated string starting at|expecting (, delimiter|property name enclosed)|failed to parse tool call arguments/,
  ],
  sources: [
    'local-inference-lab/vllm#684',
    'sgl-project/sglang#28035',
    "the source of Ollama's OpenAI-compatible endpoint",
  ],
  example: {
    broken: [user(), calling(chatCall('t1', 'tide', '{"port":"Bre')), tool('t1', 'Unreadable arguments.')],
    options: { target: 'self-hosted' },
  },
  needs: 'calls',
  check({ pairing, hosts }, report) {
    for (const { call } of pairing.exchanges) {
      if (typeof call.input !== 'string' || call.freeform || isJson(call.input)) continue;
      const { input, inputPath } = call;
      const fix =
        inputPath && hosts.some(({ parsesArguments }) => parsesArguments)
          ? () => [setField(call, inputPath, stringify(asArguments(input)))]
          : undefined;
      report({ at: call, message: `the arguments of ${named(call)} are not valid JSON`, warnOnly: input === '', fix });
    }
  },
});
