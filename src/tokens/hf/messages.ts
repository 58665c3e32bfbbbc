/** A transcript as the `messages` and `tools` that a chat template takes. */
import { parseExact, stringify, textOf } from '../../json/text.js';
import { isObject, isPresent, type JsonObject } from '../../json/value.js';
import { contentText } from '../../model/notes.js';
import { allMessages, type Call, type Content, type Message, type Transcript } from '../../model/transcript.js';

/** How a template wants a call: beside empty or null content, and with its arguments as an object or as JSON text. */
export interface CallSpelling {
  content: '' | null;
  arguments: 'object' | 'text';
}

export interface Chat {
  messages: JsonObject[];
  tools: unknown[] | null;
}

/** Whether a template would find the message's calls and result where Chat Completions has them. */
function isChatMessage({ raw, parts }: Message): boolean {
  const hasCalls = parts.some(({ kind }) => kind === 'call');
  return (
    typeof raw.role === 'string' && !/^(function|tool_)/.test(raw.role) && (!hasCalls || Array.isArray(raw.tool_calls))
  );
}

const isPlainMessage = ({ raw }: Message): boolean =>
  /^(system|user|assistant)$/.test(textOf(raw.role)) && typeof raw.content === 'string';

/** The record's own messages and tools, untouched, if they have the shape that templates are written for. */
export function chatAsGiven({ format, messages, preamble, tools }: Transcript): Chat | undefined {
  const isChat = (format.refines ?? format).api === 'chat' && messages.every(isChatMessage);
  if (!isChat && !(tools.length === 0 && messages.every(isPlainMessage))) return undefined;
  const system = preamble ? messagesOf(preamble, { content: '', arguments: 'object' }) : [];
  return {
    messages: [...system, ...messages.map(({ raw }) => raw)],
    tools: tools.length > 0 ? tools.map(({ raw }) => raw) : null,
  };
}

/** Many templates fail on a message that has no content, which servers therefore make empty. */
export function withContent({ messages, tools }: Chat): Chat {
  return { messages: messages.map((each) => (isPresent(each.content) ? each : { ...each, content: '' })), tools };
}

export function chatFrom(transcript: Transcript, spelling: CallSpelling): Chat {
  return {
    messages: allMessages(transcript).flatMap((message) => messagesOf(message, spelling)),
    tools: toolsFrom(transcript),
  };
}

export function toolsFrom({ tools }: Transcript): unknown[] | null {
  if (tools.length === 0) return null;
  return tools.map(({ name, description, parameters }) => ({
    type: 'function',
    function: { name, description, parameters },
  }));
}

export function callOf({ id, name, input }: Pick<Call, 'id' | 'name' | 'input'>, spelling: CallSpelling): JsonObject {
  const value = (typeof input === 'string' ? parseExact(input) : input) ?? (input || {});
  const given =
    spelling.arguments === 'text' ? textOf(input) || stringify(value) : isObject(value) ? value : { input: value };
  return { id, type: 'function', function: { name, arguments: given } };
}

const textIn = (content: readonly Content[]): string =>
  content.flatMap((part) => (part.kind === 'media' ? [] : contentText(part))).join('\n');

/** One message for each result, and one for each stretch of other parts. */
function messagesOf({ role, parts }: Message, spelling: CallSpelling): JsonObject[] {
  const messages: JsonObject[] = [];
  let stretch: typeof parts = [];
  function close(): void {
    if (stretch.length === 0) return;
    const calls = stretch.flatMap((part) => (part.kind === 'call' ? callOf(part, spelling) : []));
    const reasoning = stretch.flatMap((part) => (part.kind === 'reasoning' ? part.text : [])).join('\n');
    const text = textIn(stretch.filter((part) => part.kind === 'text' || part.kind === 'other'));
    messages.push({
      role: role === 'system' || role === 'assistant' ? role : 'user',
      content: text || (calls.length > 0 ? spelling.content : ''),
      reasoning_content: reasoning || undefined,
      tool_calls: calls.length > 0 ? calls : undefined,
    });
    stretch = [];
  }
  for (const part of parts) {
    if (part.kind !== 'result') stretch.push(part);
    else {
      close();
      messages.push({ role: 'tool', tool_call_id: part.id, name: part.name, content: textIn(part.content) });
    }
  }
  close();
  return messages;
}

/** Joins what some formats keep as several items of one assistant turn: its reasoning, its text and each call. */
export function withTurnsJoined({ messages, tools }: Chat): Chat {
  const joined: JsonObject[] = [];
  for (const message of messages) {
    const last = joined.at(-1);
    if (last?.role !== 'assistant' || message.role !== 'assistant') {
      joined.push(message);
      continue;
    }
    const both = (key: string): string => [last[key], message[key]].filter(Boolean).join('\n');
    const calls = [last.tool_calls, message.tool_calls].filter(Boolean).flat();
    joined[joined.length - 1] = {
      role: 'assistant',
      content: both('content') || message.content,
      reasoning_content: both('reasoning_content') || undefined,
      tool_calls: calls.length > 0 ? calls : undefined,
    };
  }
  return { messages: joined, tools };
}
