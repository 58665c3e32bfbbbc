import { findField, type Path, valueAt } from '../../json/value.js';
import { type Edit, setField } from '../../model/edits.js';
import { type Exchange, resultsOf } from '../../model/pairing.js';
import { defineRule, type Fault } from '../../model/rule.js';
import type { Call, Result, ToolDefinition } from '../../model/transcript.js';
import { hostsWith, USUAL_NAME } from '../../targets/hosts.js';
import { calling, chatCall, gpt, tool, user } from '../examples.js';

export const invalidToolName = defineRule({
  name: 'invalid-tool-name',
  severity: { apis: { chat: 'error', responses: 'error', anthropic: 'error' }, hosts: hostsWith('toolNames') },
  summary:
    "A tool's name has characters or a length that the host refuses, in a definition or in a call of the history, where a model may have made it up. A name that is not 1 to 64 letters, digits, _ and - is a warning even where the host is not known to mind.",
  remedy:
    'Rewrites the name in a call and its result. A name that the request defines is left to you, since your program answers to it.',
  refusals: {
    chat: "Invalid 'tools[…].function.name': string does not match pattern.",
    responses: "Invalid 'input[…].name': string does not match pattern.",
    anthropic: 'tools.….name: String should match pattern',
    gemini: 'Invalid function name. Must start with a letter or an underscore.',
    bedrock: 'toolUse.name failed to satisfy constraint: Member must satisfy regular expression pattern',
  },
  recognizedBy: [
    /(function|tool_use|tooluse|toolspec|custom|tools\.\d+|tools\[\d+\]|input\[\d+\])\.name\b.{0,40}(pattern|too long|at (most|least)|constraint|empty string)/,
    /invalid (function|tool) name|(function|tool) name (is invalid|was .{0,200}but must be)|function_call\.name.{0,20}empty/,
  ],
  sources: [
    'openai/codex#24369',
    'anomalyco/opencode#48750',
    'anthropics/claude-code#96152',
    'openclaw/openclaw#13134',
    'kaitranntt/ccs#25',
    'MoonshotAI/kimi-cli#2531',
    'Kochava-Studios/witsy#164',
  ],
  example: { broken: gpt([user(), calling(chatCall('t1', 'sea.tide')), tool('t1', 'No such tool.')]) },
  check({ transcript, pairing, hosts }, report) {
    const { tools, purpose, format } = transcript;
    const isSession = format.kind === 'session';
    // A client chooses which names to define, and Gemini's own pattern is wider than the usual one.
    const warnsOfUnusual = !isSession && !hosts.some(({ api }) => api === 'gemini' && api === format.api);
    const faultOf = (
      name: string,
      kind: 'toolNames' | 'callNames',
      isSent: boolean,
    ): Pick<Fault, 'message' | 'warnOnly'> | undefined => {
      const isUsual = USUAL_NAME.pattern.test(name);
      if (isUsual && kind === 'callNames') return undefined;
      const host = hosts.find((each) => each[kind]?.pattern.test(name) === false);
      const limit = host?.[kind] ?? (warnsOfUnusual && !isUsual ? USUAL_NAME : undefined);
      return limit && { message: `the tool's name must be ${limit.demand}`, warnOnly: !(host?.sure && isSent) };
    };

    for (const { name, hosted, path } of isSession ? [] : tools) {
      const fault = hosted ? undefined : faultOf(name, 'toolNames', purpose === 'request');
      if (fault) report({ field: path, tool: name, ...fault });
    }
    for (const exchange of pairing.exchanges) {
      const { call } = exchange;
      const fault = call.server ? undefined : faultOf(call.name, 'callNames', purpose !== 'training');
      if (!fault) continue;
      const isFree =
        !fault.warnOnly && !tools.some(({ name }) => name === call.name) && namePathsOf(call, call.name).length > 0;
      report({ at: call, ...fault, fix: isFree ? () => renameTool(exchange, legalName(call.name, tools)) : undefined });
    }
  },
});

/** A made-up name does not become a defined tool's, or the history would show a call of that tool that never ran. */
export function legalName(name: string, tools: readonly ToolDefinition[] = []): string {
  let legal = name.replace(/[^\w-]+/g, '_').slice(0, 60) || 'unnamed';
  while (tools.some((tool) => tool.name === legal)) legal += '_';
  return legal;
}

function renameTool(exchange: Exchange, name: string): Edit[] {
  const { call } = exchange;
  return [call, ...resultsOf(exchange).filter((result) => result.name === call.name)].flatMap((part) =>
    namePathsOf(part, call.name).map((path) => setField(part, path, name)),
  );
}

/** Finds the name by its value, since each format has it in another field. */
function namePathsOf({ message, path, copies = [] }: Call | Result, name: string): Path[] {
  return [path, ...copies].flatMap((start) => {
    const found = findField(valueAt(message.raw, start), 2, (value, key) => value === name && /name$/i.test(key));
    return found ? [[...start, ...found]] : [];
  });
}
