import { defineRule } from '../../model/rule.js';
import { hostsWith } from '../../targets/hosts.js';
import { functionTool, gpt, user } from '../examples.js';
import { sentTools } from './sent.js';

export const tooManyTools = defineRule({
  name: 'too-many-tools',
  severity: { hosts: hostsWith('maxTools') },
  summary:
    "A request defines more tools than the host takes: 128 for OpenAI's Chat API and Groq, 200 for xAI, 512 for Gemini.",
  refusals: {
    chat: "Invalid 'tools': array too long. Expected an array with maximum length 128",
    gemini: 'At most 512 function declarations can be specified.',
  },
  recognizedBy: [
    /\b(tools|functions) ?: (array too long|maximum number of items)|maximum tools limit|too many (tools|functions)|(at most|more than|maximum of) \d+ (tools|function)/,
  ],
  sources: [
    'vishalmysore/Tools4AI#16',
    'gsd-build/gsd-2#4376',
    'router-for-me/CLIProxyAPI#5214',
    'google-gemini/gemini-cli#19083',
  ],
  example: {
    broken: gpt([user()], { tools: Array.from({ length: 129 }, (_, port) => functionTool(`tide_${port}`)) }),
    mended: gpt([user()], { tools: [functionTool()] }),
  },
  needs: 'tools',
  check(context, report) {
    const tools = sentTools(context);
    const host = context.hosts.find(({ maxTools }) => maxTools !== undefined && tools.length > maxTools);
    if (host)
      report({
        field: tools[host.maxTools ?? 0]?.path,
        message: `${tools.length} tools are defined, and ${host.maxTools} are allowed`,
      });
  },
});
