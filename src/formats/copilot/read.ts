/** Reads a Copilot CLI session. The client takes the events in the order of the file, and follows no links. */

import { textOf } from '../../json/text.js';
import { asArray, asObject, asString, isPresent, type JsonObject, type Path } from '../../json/value.js';
import type { SessionIdentity } from '../../model/format.js';
import type {
  Content,
  HistoryRef,
  LoggedContext,
  Message,
  RecordedError,
  Role,
  Transcript,
  Usage,
} from '../../model/transcript.js';
import { sum } from '../../util/collections.js';
import { jsonOutput, mediaPart, mediumOf, otherPart, readContent, textPart } from '../kit/content.js';
import { defineFields } from '../kit/fields.js';
import { idOf, newMessage } from '../kit/messages.js';
import {
  addMessage,
  firstText,
  loggedContext,
  numberIn,
  preambleOf,
  recordedError,
  recordsOf,
  textsIn,
  unknownRecordsIn,
} from '../kit/session/records.js';
import { dataOf, faultsIn, isSubagents } from './events.js';

const WHOLE: Path = [];
const ROLES = new Map<unknown, Role>([
  ['user.message', 'user'],
  ['system.notification', 'user'],
  ['skill.context_delivered', 'user'],
  ['assistant.message', 'assistant'],
  ['tool.execution_complete', 'tool'],
]);
/** The fields in which a reply keeps its reasoning. Most of it is stored twice. */
const REASONING_FIELDS = ['reasoningText', 'reasoningOpaque', 'reasoningBlocks', 'encryptedContent'];

/** The fields of an event's `data`. */
const FIELDS = defineFields({
  read: 'content transformedContent attachments toolRequests model',
  bookkeeping: `messageId originatingMessageId interactionId turnId parentAgentTaskId requestId clientRequestId apiCallId
    serviceRequestId providerId phase source delivery agentMode kind citations fusion responsesReasoning
    reasoningWireField supportedNativeDocumentMimeTypes nativeDocumentPathFallbackPaths toolCallId result error
    toolTelemetry toolDescription toolUsage mcpMeta shellExecution fileEdits`,
  beside: { reasoning: REASONING_FIELDS.join(' ') },
  block: {
    read: 'type toolCallId name arguments data mimeType',
    bookkeeping: 'toolTitle intentionSummary mcpServerName mcpToolName caller path displayName assetId',
  },
  passedThrough: /^(file|directory|selection|github_\w+)$/,
});

/** The part of a session that the client still sends. */
interface Window {
  /** The slot from which events are sent as they are. */
  start: number;
  /** The event that stands for everything before `start`, and the field of its `data` that is sent. */
  summary?: { slot: number; field: string };
  /** The slots of the earlier prompts, which the client quotes with a compaction's summary. */
  quoted: number[];
}

export function windowOf(events: readonly JsonObject[]): Window {
  const slotsOf = (type: string): number[] =>
    events.flatMap((event, slot) => (event.type === type && !isSubagents(event) ? slot : []));
  const cleared = slotsOf('session.context_cleared').at(-1) ?? -1;
  const ends = slotsOf('session.compaction_complete');
  const summary = ends.findLast((slot) => slot > cleared && dataOf(events[slot]).success === true);
  if (summary === undefined)
    return {
      start: cleared + 1,
      summary: cleared === -1 ? undefined : { slot: cleared, field: 'initialMessage' },
      quoted: [],
    };
  // A compaction may run in the background, and the client keeps what was said meanwhile.
  const previous = Math.max(cleared, ends[ends.indexOf(summary) - 1] ?? -1);
  const begun = slotsOf('session.compaction_start').findLast((slot) => slot > previous && slot < summary) ?? summary;
  const prompts = slotsOf('user.message').filter((slot) => slot > cleared && slot < begun);
  return { start: begun + 1, summary: { slot: summary, field: 'summaryContent' }, quoted: prompts };
}

export function readSession(history: HistoryRef): Omit<Transcript, 'format'> {
  const events = recordsOf(history);
  const { start, summary, quoted } = windowOf(events);
  const messages: Message[] = [];
  const add = (slot: number, role: Role, read: (message: Message) => void): void => {
    const message = newMessage(messages.length, role, [slot], events[slot] ?? {});
    read(message);
    addMessage(messages, message, FIELDS, ['data']);
  };
  if (summary) {
    const message = newMessage(0, 'user', [summary.slot], events[summary.slot] ?? {});
    readText(message, summary.field);
    if (message.parts.length > 0) messages.push(message);
  }
  for (const slot of quoted) add(slot, 'user', (message) => readText(message, 'content'));

  const answered = new Set<unknown>();
  events.forEach((event, slot) => {
    const role = slot < start || isSubagents(event) ? undefined : ROLES.get(event.type);
    if (role === 'assistant') add(slot, role, (message) => readReply(message, answered));
    // The output of a command that the user ran is sent as the user's text.
    else if (role === 'tool' && dataOf(event).isUserRequested) add(slot, 'user', readUserCommand);
    else if (role === 'tool') add(slot, role, (message) => readResult(message, answered));
    else if (role) add(slot, role, readPrompt);
  });

  const system = events.findLastIndex((event) => event.type === 'system.message' && !isSubagents(event));
  return {
    ...history,
    messages,
    preamble: preambleOf(history, [[[system, 'data', 'content'], dataOf(events[system]).content]]),
    tools: [],
    model: asString(modelIn(events.findLast((event) => !isSubagents(event) && modelIn(event)))),
    purpose: 'log',
    loggedContext: () => loggedContextIn(events, messages),
    ofSubagents: () => countCalls(events.filter(isSubagents)),
    lastError: lastErrorIn(events, start),
    faults: faultsIn(events),
    unknownRecords: unknownRecordsIn(events, (event, slot) => slot >= start && isUnknownReply(event)),
    usage: () => usageIn(events),
  };
}

/** Most kinds of event are for the screen, and many repeat a call. So only one that asks for tools is looked into. */
const isUnknownReply = (event: JsonObject): boolean =>
  !ROLES.has(event.type) && !isSubagents(event) && isPresent(dataOf(event).toolRequests);

function countCalls(events: readonly JsonObject[]): Record<'toolCalls' | 'toolResults', number> {
  const replies = events.filter(({ type }) => type === 'assistant.message');
  return {
    toolCalls: sum(replies, (reply) => asArray(dataOf(reply).toolRequests).length),
    toolResults: events.filter(({ type }) => type === 'tool.execution_complete').length,
  };
}

function modelIn(event: JsonObject | undefined): unknown {
  const { model, newModel, selectedModel, currentModel } = dataOf(event);
  return model ?? newModel ?? selectedModel ?? currentModel;
}

function readText(message: Message, field: string): void {
  readContent(message, ['data', field], asString(dataOf(message.raw)[field]));
}

function readPrompt(message: Message): void {
  const { transformedContent, attachments, isAutopilotContinuation } = dataOf(message.raw);
  message.injected = message.raw.type !== 'user.message' || isAutopilotContinuation === true;
  readText(message, isPresent(transformedContent) ? 'transformedContent' : 'content');
  asArray(attachments).forEach((raw, index) => {
    message.parts.push(readAttachment(message, ['data', 'attachments', index], raw));
  });
}

function readAttachment(message: Message, path: Path, raw: unknown): Content {
  const { type, data, mimeType } = asObject(raw);
  if (typeof mimeType !== 'string') return otherPart(message, path, raw, type);
  return mediaPart(message, path, raw, { medium: mediumOf(mimeType), mimeType, data: asString(data) });
}

function readReply(message: Message, answered: Set<unknown>): void {
  const data = dataOf(message.raw);
  // A response may be split into several events, whose results all come after the last.
  message.opensTurn = !data.chunkIndex;
  const [field, ...others] = REASONING_FIELDS.filter((key) => data[key]);
  if (field) {
    message.parts.push({
      kind: 'reasoning',
      message,
      path: ['data', field],
      markers: others.map((key) => ['data', key]),
      raw: data[field],
      text: asString(data.reasoningText) ?? '',
      signature: asString(data.encryptedContent || data.reasoningOpaque) || undefined,
      bindsPrefix: /anthropic|claude/.test(textOf([asObject(data.reasoningBlocks).provider, data.model])),
    });
  }
  readText(message, 'content');
  asArray(data.toolRequests).forEach((raw, index) => {
    const { toolCallId, name, arguments: input, type } = asObject(raw);
    const path = ['data', 'toolRequests', index];
    const call = { id: idOf(toolCallId), name: asString(name) ?? '', input, inputPath: [...path, 'arguments'] };
    message.parts.push({ kind: 'call', message, path, raw, ...call, freeform: type === 'custom' });
    answered.delete(call.id);
  });
}

/** Of a failed call the client sends the error alone. A command that exits non-zero has not failed. */
function outputOf(message: Message): Content[] {
  const { success, result, error } = dataOf(message.raw);
  if (success === false)
    return jsonOutput(message, ['data', 'error', 'message'], asObject(error).message ?? 'Tool execution failed');
  const { content, binaryResultsForLlm } = asObject(result);
  return jsonOutput(message, ['data', 'result', 'content'], content).concat(
    asArray(binaryResultsForLlm).map((raw, index) =>
      readAttachment(message, ['data', 'result', 'binaryResultsForLlm', index], raw),
    ),
  );
}

function readResult(message: Message, answered: Set<unknown>): void {
  const { raw } = message;
  const id = idOf(dataOf(raw).toolCallId);
  const isError = dataOf(raw).success === false;
  message.sent = isError ? ['data', 'error'] : ['data', 'result', 'content'];
  // The client keeps the first of two results.
  const pairingUnenforced = answered.has(id);
  message.parts.push({
    kind: 'result',
    message,
    path: WHOLE,
    raw,
    id,
    content: outputOf(message),
    isError,
    pairingUnenforced,
  });
  answered.add(id);
}

function readUserCommand(message: Message): void {
  const [output] = outputOf(message);
  message.injected = true;
  if (output?.kind === 'text') message.parts.push(textPart(message, WHOLE, message.raw, output.text));
}

/** Older clients record no single request, only running totals at each shutdown. */
function usageIn(events: readonly JsonObject[]): Usage[] {
  const firstRecord = events.findIndex(({ type }) => type === 'session.usage_record');
  const shutdown = events.findLast(
    ({ type }, slot) => type === 'session.shutdown' && (firstRecord === -1 || slot < firstRecord),
  );
  const totals = Object.entries(asObject(dataOf(shutdown).modelMetrics)).map(([model, metrics]) => ({
    ...usageOf(`${textOf(shutdown?.id)} ${model}`, model, asObject(metrics).usage, shutdown),
    responses: numberIn(asObject(asObject(metrics).requests).count),
  }));
  const requests = events.flatMap((event) => {
    const usage = asObject(dataOf(event).usage);
    return event.type === 'session.usage_record' ? usageOf(textOf(event.id), textOf(usage.model), usage, event) : [];
  });
  return [...totals, ...requests];
}

function usageOf(response: string, model: string, usage: unknown, event: JsonObject | undefined): Usage {
  const { inputTokens, outputTokens, cacheReadTokens, cacheWriteTokens } = asObject(usage);
  const [cacheRead, cacheWrite] = [numberIn(cacheReadTokens), numberIn(cacheWriteTokens)];
  const input = Math.max(0, numberIn(inputTokens) - cacheRead - cacheWrite);
  return {
    response,
    model,
    input,
    output: numberIn(outputTokens),
    cacheRead,
    cacheWrite,
    time: asString(event?.timestamp),
  };
}

function lastErrorIn(events: readonly JsonObject[], start: number): RecordedError | undefined {
  const slot = events.findLastIndex(
    (event) => (event.type === 'session.error' || event.type === 'assistant.message') && !isSubagents(event),
  );
  const event = events[slot];
  if (slot < start || event?.type !== 'session.error') return undefined;
  return recordedError(event, [slot], dataOf(event).message, dataOf(event).statusCode);
}

export function identify(history: HistoryRef): SessionIdentity {
  const events = recordsOf(history);
  return {
    id: firstText(events, 'data', 'sessionId'),
    title: asString(dataOf(events.findLast(({ type }) => type === 'session.title_changed')).title),
    project: firstText(events, 'data', 'context', 'cwd'),
    prompts: events.flatMap((event) => (event.type === 'user.message' ? textsIn(dataOf(event).content) : [])),
  };
}

/** The slot of the newest event that has the size of the context. Older clients note that only as they shut down. */
export function sizeSlotIn(events: readonly JsonObject[]): number {
  const { start } = windowOf(events);
  const newest = (type: string): number => events.findLastIndex((event) => event.type === type && !isSubagents(event));
  return [newest('session.usage_record'), newest('session.shutdown')].find((slot) => slot >= start) ?? -1;
}

function loggedContextIn(events: readonly JsonObject[], messages: readonly Message[]): LoggedContext | undefined {
  const event = events[sizeSlotIn(events)];
  const { usage, currentTokens } = dataOf(event);
  const reply = usage ? messages.findLast(({ role }) => role === 'assistant') : undefined;
  return loggedContext(numberIn(asObject(usage).inputTokens ?? currentTokens), event, reply);
}
