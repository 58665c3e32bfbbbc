import { textOf } from '../../json/text.js';
import { deleteField } from '../../model/edits.js';
import { defineRule } from '../../model/rule.js';
import type { ToolDefinition } from '../../model/transcript.js';
import { getOrCreate } from '../../util/collections.js';
import { functionTool, gpt, user } from '../examples.js';
import { sentTools } from './sent.js';

export const duplicateTool = defineRule({
  name: 'duplicate-tool',
  severity: {
    apis: { chat: 'warning', responses: 'warning' },
    hosts: {
      anthropic: 'error',
      gemini: 'error',
      vertex: 'error',
      bedrock: 'error',
      deepseek: 'error',
      kimi: 'error',
      xai: 'error',
    },
  },
  summary: 'Two tool definitions have one name, usually because two servers offer the tool or a list was added twice.',
  remedy: 'Drops a later definition that says the same. Of two that differ, the choice is yours.',
  refusals: {
    anthropic: 'tools: Tool names must be unique.',
    gemini: 'Duplicate function declaration found: …',
    bedrock: 'The tool … is already defined at toolConfig.tools.…',
    chat: 'Tool names must be unique.',
  },
  recognizedBy: [
    /(tool|function) names? must be unique|duplicate (function|tool) (declaration|definition|names?)|(function|tool)( name)? \S+ is (duplicated|already defined)/,
  ],
  sources: [
    'ding113/claude-code-hub#366',
    'dataelement/Clawith#251',
    'rikkahub/rikkahub#1311',
    'lobehub/lobehub#12604',
  ],
  example: { broken: gpt([user()], { model: 'deepseek-chat', tools: [functionTool(), functionTool()] }) },
  needs: 'tools',
  check(context, report) {
    const tools = sentTools(context);
    if (tools.length < 2) return;
    const firsts = new Map<string, ToolDefinition>();
    for (const tool of tools) {
      const { name, path } = tool;
      const first = getOrCreate(firsts, name, () => tool);
      if (first === tool) continue;
      const isCopy = first.description === tool.description && textOf(first.parameters) === textOf(tool.parameters);
      report({
        field: path,
        tool: name,
        message: `the tool ${name} is defined ${isCopy ? 'twice' : 'again, differently'}`,
        fix: isCopy && typeof path.at(-1) === 'number' ? () => [deleteField(undefined, path)] : undefined,
      });
    }
  },
});
