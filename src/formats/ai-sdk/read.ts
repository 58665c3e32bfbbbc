import { textOf } from '../../json/text.js';
import { asObject, asString, type JsonObject, type Path } from '../../json/value.js';
import type { Call, Content, HistoryRef, Message, Part, ToolDefinition } from '../../model/transcript.js';
import { jsonOutput, otherPart, readBlock, readContent, readOutput } from '../kit/content.js';
import { idOf, readMessages, roleField } from '../kit/messages.js';
import { readTool, readTools } from '../kit/tools.js';
import { readReasoning } from '../kit/ui-parts.js';

export function readModelMessages(ref: HistoryRef): Message[] {
  const calls = new Map<string, Call>();
  const awaiting = new Map<unknown, Call>();

  const readPart = (message: Message, path: Path, raw: unknown): Part | undefined => {
    const part = asObject(raw);
    const id = idOf(part.toolCallId);
    const name = asString(part.toolName);
    switch (part.type) {
      case 'tool-call': {
        const field = 'args' in part ? 'args' : 'input';
        const server = part.providerExecuted === true;
        const call: Call = {
          kind: 'call',
          message,
          path,
          raw,
          id,
          name: name ?? '',
          input: part[field],
          inputPath: [...path, field],
          server,
        };
        calls.set(id, call);
        return call;
      }
      case 'tool-result': {
        const isError = part.isError === true || /^(error|execution-denied)/.test(textOf(asObject(part.output).type));
        return {
          kind: 'result',
          message,
          path,
          raw,
          id,
          name,
          content: outputOf(message, path, part),
          isError,
          server: calls.get(id)?.server,
        };
      }
      case 'tool-approval-request': {
        const call = calls.get(id);
        if (call?.message !== message) return otherPart(message, path, raw, part.type);
        call.copies = [...(call.copies ?? []), path];
        awaiting.set(part.approvalId, call);
        return undefined;
      }
      case 'tool-approval-response':
        return { ...otherPart(message, path, raw, part.type), refersTo: awaiting.get(part.approvalId)?.id };
      case 'reasoning':
      case 'redacted-reasoning':
        return readReasoning(message, path, raw);
      default:
        return readBlock(message, path, raw);
    }
  };

  const messages = readMessages(ref, roleField, (message) =>
    readContent(message, ['content'], message.raw.content, readPart),
  );
  // A call under approval may lack its result for as long as nobody has spoken since.
  const lastSpeaker = messages.findLast(({ role }) => role !== 'tool');
  for (const call of awaiting.values()) call.deferred = call.message === lastSpeaker;
  return messages;
}

function outputOf(message: Message, path: Path, part: JsonObject): Content[] {
  // Version 4 had `result`, with no wrapper.
  if (!('output' in part)) return jsonOutput(message, [...path, 'result'], part.result);
  const { type, value, reason } = asObject(part.output);
  const valuePath = [...path, 'output', 'value'];
  if (type === 'content') return readOutput(message, valuePath, value);
  if (type === 'execution-denied') return jsonOutput(message, valuePath, reason ?? 'Tool execution denied.');
  return jsonOutput(message, valuePath, /^(error-)?(text|json)$/.test(textOf(type)) ? value : part.output);
}

/** A tool set is an object, with each tool under its name. A log may have a provider's list in its place. */
export function readToolSet(body: unknown): ToolDefinition[] {
  const named = Object.entries(asObject(asObject(body).tools)).map(([name, tool]) => ({
    ...readTool({ ...asObject(tool), name }, ['tools', name]),
    raw: tool,
  }));
  return [...named, ...readTools(body)];
}
