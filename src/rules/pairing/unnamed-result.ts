import { setField } from '../../model/edits.js';
import { defineRule } from '../../model/rule.js';
import { assistant, user } from '../examples.js';
import { named } from '../fixes.js';

export const unnamedResult = defineRule({
  name: 'unnamed-result',
  summary: "A result that pairs by name, as Gemini's and OpenAI's legacy functions do, has no name or not its call's.",
  remedy: "Copies the call's name.",
  refusals: {
    chat: "Missing parameter 'name': messages with role 'function' must have a 'name'.",
    gemini: 'function_response.name: Name cannot be empty',
  },
  recognizedBy: [/function_?response\.name|role function must have a name/],
  sources: ['ChatCompletionFunctionMessageParam in the openai SDK'],
  example: {
    broken: [
      user(),
      { ...assistant(null), function_call: { name: 'tide', arguments: '{}' } },
      { role: 'function', content: '06:10' },
    ],
  },
  needs: 'calls',
  check({ pairing }, report) {
    for (const { call, result } of pairing.exchanges) {
      const path = result?.namePath;
      if (!path || result.name === call.name || !call.name) continue;
      report({
        at: result,
        tool: call.name,
        message: `the result of ${named(call)} has ${result.name ? 'another name' : 'no name'}`,
        warnOnly: Boolean(result.name),
        fix: () => [setField(result, path, call.name)],
      });
    }
  },
});
