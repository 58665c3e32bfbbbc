import { defineRule } from '../../model/rule.js';
import { hostsWith } from '../../targets/hosts.js';
import { functionTool, gpt, user } from '../examples.js';
import { flawInSchema } from './schemas.js';
import { sentTools } from './sent.js';

export const invalidToolSchema = defineRule({
  name: 'invalid-tool-schema',
  severity: { hosts: hostsWith('schemas') },
  summary:
    "The schema of a tool's arguments is outside the subset of JSON Schema that the host takes: alternatives at the top, an array with no `items`, a keyword of another draft, or a property that strict mode does not allow. The finding names the tool and the property.",
  refusals: {
    anthropic: 'input_schema does not support oneOf, allOf, or anyOf at the top level',
    chat: "Invalid schema for function '…': In context=(…), array schema missing items.",
    responses: "Invalid schema for function '…'",
    gemini: 'GenerateContentRequest.tools[…].function_declarations[…].parameters.properties[…].items: missing field.',
    bedrock: 'The value at toolConfig.tools.….toolSpec.inputSchema.json.type must be one of the following: object.',
  },
  recognizedBy: [
    /invalid schema for (function|tool)|invalid.function.parameters|flavored json schema|input_?schema|property keys should match|json schema is invalid/,
    /function_?declarations\[\d+\]\.parameters|functiondeclaration.{0,80}schema|(array|object) schema missing|only allowed for (string|object) type/,
  ],
  advice:
    "Hosts add to these limits without notice. The error's own path names the tool: simplify its schema, or turn its server off.",
  sources: [
    'marianfoo/mcp-sap-docs#51',
    'wecode-ai/Wegent#1274',
    'sigoden/aichat#1049',
    'bytedance/trae-agent#173',
    'TableProApp/TablePro#1276',
    'tailcallhq/forgecode#3426',
    'anomalyco/opencode#37496',
    'router-for-me/CLIProxyAPI#5316',
  ],
  example: {
    broken: gpt([user()], {
      tools: [functionTool('tide', { type: 'object', properties: { ports: { type: 'array' } } })],
    }),
    mended: gpt([user()], {
      tools: [
        functionTool('tide', { type: 'object', properties: { ports: { type: 'array', items: { type: 'string' } } } }),
      ],
    }),
  },
  needs: 'tools',
  check(context, report) {
    const tools = sentTools(context);
    if (tools.length === 0) return;
    const dialects = context.hosts.map(({ schemas }) => schemas).filter((dialect) => dialect !== undefined);
    for (const tool of tools) {
      const flaw = flawInSchema(tool, dialects);
      if (flaw) report({ field: tool.path, tool: tool.name, message: `in the schema of ${tool.name}, ${flaw}` });
    }
  },
});
