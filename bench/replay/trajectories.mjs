// The public trajectories, each as Chat messages, so that every packer is given the same history. A session file is
// read in the order in which it was written, through its compactions, as a client that never compacted would hold it.
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { repair } from '../../dist/index.js';
import { recordsOf, shared } from '../measure.mjs';

const dataset = (name) => recordsOf(shared(`corpus/datasets/openai-chat/${name}.jsonl`));
const textOf = (content) =>
  typeof content === 'string' ? content : (content ?? []).flatMap((block) => block.text ?? []).join('\n');
const call = (id, name, input) => ({
  id,
  type: 'function',
  function: { name, arguments: typeof input === 'string' ? input : JSON.stringify(input) },
});
const said = (role, content) => (textOf(content) ? [{ role, content: textOf(content) }] : []);
const calling = (...calls) => (calls.length > 0 ? [{ role: 'assistant', content: '', tool_calls: calls }] : []);
const answer = (id, content) => ({ role: 'tool', tool_call_id: id, content: textOf(content) });

function fromChat({ role, content, tool_calls, tool_call_id, tool_call_ids }) {
  if (role === 'tool') return answer(tool_call_id ?? tool_call_ids[0], content);
  const calls = (tool_calls ?? []).map(({ id, function: called }) => call(id, called.name, called.arguments));
  return [...said(role, content), ...calling(...calls)];
}

/** Claude Code and pi. */
function fromBlocks({ role, content, toolCallId }) {
  if (role === 'toolResult') return answer(toolCallId, content);
  if (role !== 'user' && role !== 'assistant') return [];
  const blocks = (...types) => (Array.isArray(content) ? content.filter(({ type }) => types.includes(type)) : []);
  return [
    ...blocks('tool_result').map((block) => answer(block.tool_use_id, block.content)),
    ...said(role, content),
    ...calling(...blocks('tool_use', 'toolCall').map((use) => call(use.id, use.name, use.input ?? use.arguments))),
  ];
}

function fromCodex({ type, role, content, call_id, name, input, arguments: args, output }) {
  if (type === 'message') return said(role === 'developer' ? 'system' : role, content);
  if (type === 'function_call' || type === 'custom_tool_call') return calling(call(call_id, name, args ?? { input }));
  return type.endsWith('call_output') ? answer(call_id, output) : [];
}

/** Joins the pieces of each assistant turn, and mends the real damage that some logs have. */
function historyOf(pieces) {
  const messages = [];
  for (const piece of pieces) {
    const last = messages.at(-1);
    if (piece.role === 'assistant' && last?.role === 'assistant') {
      last.content = [last.content, piece.content].filter(Boolean).join('\n');
      if (piece.tool_calls) last.tool_calls = [...(last.tool_calls ?? []), ...piece.tool_calls];
    } else messages.push(piece);
  }
  return messages.length === 0 ? [] : repair(messages, { from: 'openai-chat' }).output;
}

function sessionOf(file) {
  const records = recordsOf(file);
  const main = records.some((record) => record.isSidechain === false) ? records.filter((r) => !r.isSidechain) : records;
  return historyOf(
    main.flatMap(({ type, payload, message }) => {
      if (type === 'response_item') return fromCodex(payload);
      return ['user', 'assistant', 'message'].includes(type) && message ? fromBlocks(message) : [];
    }),
  );
}

/** `held` is true for the half that is reported. Steps before `from` belong to the other half. */
export function trajectories() {
  const logs = shared('corpus/logs');
  const sessions = readdirSync(logs, { recursive: true })
    .filter((name) => name.endsWith('.jsonl') && !name.includes('agent-sessions'))
    .sort()
    .map((name) => sessionOf(join(logs, name)));
  const swe = [
    ...dataset('swe-agent').map(({ history }) => history),
    ...dataset('swe-gym-openhands').map(({ messages }) => messages),
  ].map((messages) => historyOf(messages.flatMap(fromChat)));
  const [longest, ...others] = [...sessions, ...swe].sort((a, b) => b.length - a.length);
  const middle = longest.findIndex(({ role }, place) => role === 'assistant' && place >= longest.length / 2);
  const tasks = dataset('tau-bench-airline');
  const taskIds = [...new Set(tasks.map(({ task_id }) => task_id))];
  return {
    // Both trials of a task are in the same half.
    support: tasks.map(({ traj, task_id }) => ({
      messages: historyOf(traj.flatMap(fromChat)),
      held: taskIds.indexOf(task_id) % 2 === 1,
    })),
    coding: [
      // The longest has more steps than the rest of a half, so each half gets half of it.
      { messages: longest.slice(0, middle), held: false },
      { messages: longest, from: middle, held: true },
      // The others go by length, in the order AABB.
      ...others.map((messages, place) => ({ messages, held: place % 4 >= 2 })),
    ],
  };
}
