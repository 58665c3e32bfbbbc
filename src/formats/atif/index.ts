/** Harbor's Agent Trajectory Interchange Format. A step holds what the agent said and called, and what it observed. */
import { asArray, asObject, asString, isObject, isPresent, type JsonObject, type Path } from '../../json/value.js';
import { Evidence, type ReadOnlyFormat } from '../../model/format.js';
import { entriesOf, type HistoryRef, type Message, type Role, type Transcript } from '../../model/transcript.js';
import { pendingCall } from '../../rules/pairing/pending-call.js';
import { readContent, readOutput } from '../kit/content.js';
import { BLOCK_FIELDS, defineFields } from '../kit/fields.js';
import { idOf, newMessage, transcriptAt } from '../kit/messages.js';
import { readTools } from '../kit/tools.js';

const ROLES = new Map<unknown, Role>([
  ['system', 'system'],
  ['user', 'user'],
  ['agent', 'assistant'],
]);

const FIELDS = defineFields({
  read: 'source message reasoning_content source_call_id content',
  // `extra` is the harness's own, and often repeats the raw request.
  bookkeeping: 'step_id timestamp model_name reasoning_effort metrics extra subagent_trajectory_ref',
  nested: 'observation',
  block: { read: `${BLOCK_FIELDS} tool_call_id function_name arguments`, bookkeeping: 'extra' },
});

const observationsOf = (step: JsonObject): JsonObject[] => asArray(asObject(step.observation).results).map(asObject);

function recognize(step: JsonObject): Evidence {
  if (!ROLES.has(step.source) || !isPresent(step.step_id)) return Evidence.none;
  return asArray(step.tool_calls).length > 0 ? Evidence.calls : Evidence.marked;
}

function readStep(message: Message, step: JsonObject): void {
  const { reasoning_content: text } = step;
  if (typeof text === 'string' && text)
    message.parts.push({ kind: 'reasoning', message, path: ['reasoning_content'], raw: text, text });
  readContent(message, ['message'], step.message);
  // Some agents record one screen for all the commands of a step, so its calls have no results of their own.
  const deferred = observationsOf(step).some((observation) => !isPresent(observation.source_call_id));
  asArray(step.tool_calls).forEach((raw, index) => {
    const { tool_call_id, function_name, arguments: input } = asObject(raw);
    const name = asString(function_name) ?? '';
    const path = ['tool_calls', index];
    message.parts.push({ kind: 'call', message, path, raw, id: idOf(tool_call_id), name, input, deferred });
  });
}

/** An observation that names no call is text from the environment, and no result. */
function readObservation(message: Message): void {
  const { raw } = message;
  const content = readOutput(message, ['content'], raw.content);
  if (isPresent(raw.source_call_id))
    message.parts.push({ kind: 'result', message, path: [], raw, id: idOf(raw.source_call_id), content });
  else Object.assign(message, { role: 'user', parts: content, injected: true, isToolOutput: true });
}

function read(history: HistoryRef): Transcript {
  const messages: Message[] = [];
  const add = (role: Role, path: Path, raw: JsonObject): Message => {
    const message = newMessage(messages.length, role, path, raw);
    messages.push(message);
    return message;
  };
  entriesOf(history).forEach((step, slot) => {
    const role = ROLES.get(asObject(step).source);
    if (!role || !isObject(step)) return;
    const path = [...history.list, slot, ...history.inner];
    // The observations are messages of their own, so the step is read without them.
    const { results, ...rest } = asObject(step.observation);
    readStep(
      add(role, path, Array.isArray(results) && results.every(isObject) ? { ...step, observation: rest } : step),
      step,
    );
    observationsOf(step).forEach((raw, index) => {
      if (Object.keys(raw).some((key) => isPresent(raw[key]) && !/^(extra|subagent_trajectory_ref)$/.test(key)))
        readObservation(add('tool', [...path, 'observation', 'results', index], raw));
    });
  });
  return transcriptAt(history, {
    format: atif,
    messages,
    tools: readTools(history.root, ['agent', 'tool_definitions']),
    model: asString(asObject(asObject(history.root).agent).model_name),
    purpose: 'log',
  });
}

export const atif: ReadOnlyFormat<'atif'> = {
  name: 'atif',
  kind: 'messages',
  body: { keys: [['steps']] },
  fields: FIELDS,
  // A run may end on a call, such as the one that submits its answer.
  severities: [[pendingCall, 'off']],
  turns: { results: 'anywhere' },
  recognize,
  read,
};
