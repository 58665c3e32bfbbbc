import { textOf } from '../../../json/text.js';
import { asObject, asString, isPresent, type Path } from '../../../json/value.js';
import { deleteField } from '../../../model/edits.js';
import { defineRule, type Fault, type RuleContext } from '../../../model/rule.js';
import type { HostName } from '../../../model/target.js';
import type { Transcript } from '../../../model/transcript.js';
import { gpt, user } from '../../../rules/examples.js';
import { definitionsIn } from '../tools.js';

/** These hosts are not known to refuse a choice that asks for no call, where there are no tools. */
const LENIENT = new Set<HostName>(['mistral', 'deepseek', 'ollama']);

export const invalidToolChoice = defineRule({
  name: 'invalid-tool-choice',
  severity: { default: 'error' },
  summary:
    'A request has `tool_choice` or `parallel_tool_calls` and no tools, as a request for a summary often does; or it has `tools: []`; or its choice names a tool that it does not define.',
  remedy: 'Removes a field that means nothing without tools. A choice of an absent tool beside others is left to you.',
  refusals: {
    chat: "Invalid value for 'tool_choice': 'tool_choice' is only allowed when 'tools' are specified.",
    responses: "Tool choice '…' not found in 'tools' parameter.",
    gemini: 'Function calling config is set without function_declarations.',
    anthropic: 'tool_choice may only be specified while providing tools',
  },
  alsoKnownAs: ['tools are required when tool choice is specified', "[] is too short - 'tools'"],
  recognizedBy: [
    /(tool.?choice|parallel_tool_calls).{0,80}(only (allowed|be)|no tools|without (any )?tools|tools (must|parameter)|requires? tools|no function named|not found|does not match)/,
    /tools (are|is) required|too short - tools|\btools ?:? (must not be an |cannot be )?empty( array)?|tool \S+ not found in provided tools|without function_declarations/,
  ],
  sources: [
    'earendil-works/pi#8638',
    'Upsonic/Upsonic#323',
    'earendil-works/pi#3649',
    'vllm-project/vllm#39780',
    'tailcallhq/forgecode#1404',
    'pydantic/pydantic-ai#5791',
  ],
  example: { broken: gpt([user()], { tool_choice: 'none' }) },
  check(context, report) {
    const { root, purpose, continues, format } = context.transcript;
    if (purpose !== 'request' || continues || isPresent(asObject(root).prompt)) return;
    const own = format.kind === 'messages' ? format.body.checkToolChoice : undefined;
    (own ?? checkToolChoiceField)(context, report);
  },
});

/** Reports a choice, at `field`, that names a tool which is not among those defined. */
export function reportAbsentChoice(
  { tools }: Transcript,
  field: Path,
  chosen: readonly unknown[],
  report: (fault: Fault) => void,
): void {
  const tool = asString(chosen.find((name) => isPresent(name) && !tools.some((defined) => defined.name === name)));
  if (tool && tools.length > 0)
    report({ field, tool, message: `the choice of tool names ${tool}, which is not defined` });
}

/** Both of OpenAI's APIs, and Anthropic's, keep the choice in `tool_choice`. */
function checkToolChoiceField({ transcript, hosts }: RuleContext, report: (fault: Fault) => void): void {
  const { root, format, tools } = transcript;
  const body = asObject(root);
  const isChat = format.api === 'chat';
  const remove = (key: string, message: string, warnOnly: boolean): void =>
    report({ field: [key], message, warnOnly, fix: () => [deleteField(undefined, [key])] });
  const { tool_choice: choice, parallel_tool_calls: parallel } = body;

  if (isChat && Array.isArray(body.tools) && tools.length === 0) {
    const host = hosts.find(({ name }) => name === 'qwen' || name === 'self-hosted' || name === 'deepseek');
    // DeepSeek has been seen to refuse it only in earlier years.
    if (host) remove('tools', 'tools is an empty list', !host.sure || host.name === 'deepseek');
  }
  if (isChat && isPresent(parallel) && tools.length === 0)
    remove(
      'parallel_tool_calls',
      'parallel_tool_calls is set, and no tools are defined',
      !hosts.some(({ name, sure }) => sure && name === 'openai'),
    );
  const chosen = isPresent(choice) ? asString(asObject(asObject(choice).function ?? choice).name) : undefined;
  if (!isPresent(choice) || (tools.length > 0 && chosen === undefined)) return;
  const defined = definitionsIn(transcript);
  if (defined.length === 0) {
    const isIdle = /^(auto|none)$/.test(textOf(asObject(choice).type ?? choice));
    // The Responses API and Anthropic's take such a choice.
    if (!isIdle || isChat)
      remove(
        'tool_choice',
        'tool_choice is set, and no tools are defined',
        isIdle && hosts.every(({ name }) => LENIENT.has(name)),
      );
  } else if (chosen !== undefined && asObject(choice).type !== 'mcp' && !defined.some(({ name }) => name === chosen)) {
    report({ field: ['tool_choice'], tool: chosen, message: `tool_choice names ${chosen}, which is not defined` });
  }
}
