/** The read-only, format-neutral view of a conversation. Adapters build it; nothing writes it back. */

import { asArray, type JsonObject, type Path, valueAt } from '../json/value.js';
import type { Edit } from './edits.js';
import type { Format } from './format.js';

export type Role = 'system' | 'user' | 'assistant' | 'tool' | 'other';

/** What the input is for. Rules about envelopes and about who speaks last apply to requests alone. */
export type Purpose = 'request' | 'log' | 'training';

/** Where a history lies in a JSON value. */
export interface HistoryRef {
  /** The request body or wrapper, or the list itself. */
  root: unknown;
  /** From `root` to the list of messages. */
  list: Path;
  /** From an entry of the list to its message, where each message has a wrapper of its own. */
  inner: Path;
  /** The edited value will replace the file that it came from, which its client may have indexed. */
  inPlace?: boolean;
}

/** The entries of a history, out of their wrappers. */
export function entriesOf({ root, list, inner }: HistoryRef): readonly unknown[] {
  const entries = asArray(valueAt(root, list));
  return inner.length === 0 ? entries : entries.map((entry) => valueAt(entry, inner));
}

export interface Transcript extends HistoryRef {
  format: Format;
  messages: Message[];
  /** A system prompt that is a field of the body. Its index is -1, its `raw` is the body, and it is never dropped. */
  preamble?: Message;
  tools: ToolDefinition[];
  model?: string;
  purpose: Purpose;
  /** Earlier turns live on the server. */
  continues?: boolean;
  /** The provider stores nothing of it, so every item has to stand on its own. */
  stateless?: boolean;
  /** The request wants its open tool loop to begin with reasoning. */
  requiresThinking?: boolean;
  /** Faults in the links and records of a session file, which only its adapter can see. */
  faults?: SessionFault[];
  /** The session's records of a kind that its adapter does not know. They are searched for calls, and not counted. */
  unknownRecords?: { path: Path; value: JsonObject }[];
  /** The error that a session records as the provider's last word. */
  lastError?: RecordedError;
  /** The calls and results of subagents that wrote into this file. The client never sends them, so no message has them. */
  ofSubagents?(): Record<'toolCalls' | 'toolResults', number>;
  /** What the log itself says was billed, for the whole file. */
  usage?(): Usage[];
  /** The size of the context as the log records it, unless it records none since the client last compacted. */
  loggedContext?(): LoggedContext | undefined;
}

export interface LoggedContext {
  /** The input tokens of the newest request, or the size that an edit has left since. */
  tokens: number;
  /** The reply to that request, before which its history ended. Without one, `tokens` covers every message. */
  reply?: Message;
  /** Set after an edit, which leaves a size from which the overhead can no longer be worked out. */
  overhead?: number;
}

/** The size of a session after an edit, which is to be noted in its log. */
export interface Recount {
  tokens: number;
  /** What the client sends beyond those tokens, such as its system prompt and tools. */
  overhead: number;
  /** Set to note it even where the log has a smaller size. */
  always?: boolean;
}

/** The messages, after the system prompt if that is a field of the body. */
export function allMessages({ preamble, messages }: Transcript): Message[] {
  return preamble ? [preamble, ...messages] : messages;
}

/** Whether some entry of the list was not read as a message. A message that lies within another's entry has none. */
export function hasOtherEntries({ root, list, inner, messages }: Transcript): boolean {
  let unread = asArray(valueAt(root, list)).length;
  for (const { path } of messages) if (path.length <= list.length + 1 + inner.length) unread--;
  return unread > 0;
}

export interface RecordedError {
  /** From the transcript's root to the record. */
  path: Path;
  /** The error may quote the conversation, so this is content. */
  text: string;
  /** The HTTP status, where the record has a field for it. */
  status?: number;
  /** Marks the error as dealt with. The record stays, since its client shows it. */
  dismiss(): Edit[];
}

export interface SessionFault {
  rule:
    | 'missing-header'
    | 'incomplete-record'
    | 'duplicate-record'
    | 'parent-cycle'
    | 'broken-parent'
    | 'broken-compaction'
    | 'lone-reasoning';
  /** The record's place in the file. */
  slot: number;
  message: string;
  /** The client gets past it and loses nothing. */
  healed?: boolean;
  fix?: () => Edit[];
}

/** The tokens billed for one response. `input` leaves out what was read from the cache or written to it. */
export interface Usage {
  response: string;
  /** How many responses this stands for, where a log has only their total. */
  responses?: number;
  model: string;
  input: number;
  output: number;
  cacheRead: number;
  cacheWrite: number;
  /** The part of `cacheWrite` that is kept for an hour, and costs more. */
  hourCacheWrite?: number;
  /** US dollars, where the log records them. */
  cost?: number;
  /** When it came, as the log writes that: a date in ISO 8601, or milliseconds since 1970. */
  time?: string | number;
}

export interface Message {
  /** Its place in `Transcript.messages`. */
  index: number;
  role: Role;
  parts: Part[];
  /** From the transcript's root to `raw`. */
  path: Path;
  raw: JsonObject;
  /** From `raw` to what of it is sent, where a session's record also keeps copies for display. */
  sent?: Path;
  /** Set if the message begins a turn of its own, in a format that otherwise joins consecutive assistant messages. */
  opensTurn?: boolean;
  /** The speaker's name, where the format sends one. */
  name?: string;
  /** The message has the user's role, but a client wrote it: context, a reminder, a summary. */
  injected?: boolean;
  /** The message has the user's role, but holds what the environment gave back, so it must never pass for the user's words. */
  isToolOutput?: boolean;
  /** What the adapter neither read nor knows to be bookkeeping. */
  unread?: Unread[];
}

/** A field or block of a message that its adapter does not understand. */
export interface Unread {
  /** From the message's `raw` to the value. */
  path: Path;
  value: unknown;
  /** The object that has it as a field. */
  holder?: JsonObject;
  /** The value is also one of the message's parts, and is counted as that. */
  isPart?: boolean;
}

export type Part = Text | Call | Result | Reasoning | Media | Other;
/** Written out, so that the public types which name it do not take in every part's fields. */
export type PartKind = 'text' | 'call' | 'result' | 'reasoning' | 'media' | 'other';

interface PartBase {
  message: Message;
  /** From the message's `raw` to this part's `raw`; empty where the part is the whole message. */
  path: Path;
  raw: unknown;
  /** Other places in the message that spell the same part, and go with it. */
  copies?: Path[];
  /** Blocks in the message that only mark this part, such as a cache point. They are dropped with it. */
  markers?: Path[];
  /** State that later turns rely on, such as a compaction block: `pack` always keeps it. */
  essential?: boolean;
  /** The id of an earlier call without whose exchange this part makes no sense. */
  refersTo?: string;
  /** An earlier part of the kind `other` that can only be kept or dropped together with this one. */
  goesWith?: Part;
  /** The deferred tools whose definitions the model reads at this place. */
  loads?: ToolDefinition[];
  /** A new model step begins here, in a format where one message holds a whole tool loop. */
  opensStep?: boolean;
  /** The framework begins another message here when it sends the history, so the part also costs a message's framing. */
  sentApart?: boolean;
}

export interface Text extends PartBase {
  kind: 'text';
  text: string;
}

export interface Call extends PartBase {
  kind: 'call';
  /** `undefined` where the format pairs by name and order; empty where an id is due and missing. */
  id: string | undefined;
  name: string;
  /** As logged: an object, JSON text, or free text. */
  input: unknown;
  /** From the message's `raw` to `input`. */
  inputPath?: Path;
  /** The input is free text by design, not JSON that failed to parse. */
  freeform?: boolean;
  /** The provider ran it, so its result is in an assistant turn and can never be made up. */
  server?: boolean;
  /** The call may stay unanswered, or be answered many turns later: async, or waiting for approval. */
  deferred?: boolean;
  /** The call's result cannot be text, so no stub can be made for it. */
  unanswerable?: boolean;
  /** The provider is not known to check that it has a result. */
  pairingUnenforced?: boolean;
}

export interface Result extends PartBase {
  kind: 'result';
  /** The id of the call that it answers; `undefined` and empty as for a call. */
  id: string | undefined;
  name?: string;
  /** From the message's `raw` to the name, where the format demands one. */
  namePath?: Path;
  /** What the tool returned. Structured output is one text part, holding its JSON. */
  content: Content[];
  /** The text without a header that the client writes anew on every run, such as a wall time. */
  stableText?: string;
  /** How a command failed, where the format keeps that apart from its output. */
  failure?: string;
  /** The result is the client's own note that a file is unchanged since an earlier call read it. */
  unchanged?: boolean;
  /** The content has a fixed shape, such as a screenshot, and cannot give way to text. */
  fixedShape?: boolean;
  /** Its text is stored in a structure of the format's own, such as a command's streams, and not as a string. */
  structured?: boolean;
  /** From the message's `raw` to each value in it that the format wants to be an object. */
  objectPaths?: Path[];
  isError?: boolean;
  /** The result says outright that the call succeeded, in a format where a missing error flag says nothing. */
  markedSuccess?: boolean;
  server?: boolean;
  /** The result is stored with its call, in the assistant's message, so it cannot be out of place. */
  inline?: boolean;
  /** The call is still running, and later results may follow. */
  interim?: boolean;
  /** The result needs no call here: the format accepts it alone, or the call is on the server. */
  standalone?: boolean;
  /** The provider is not known to check that it has a call. */
  pairingUnenforced?: boolean;
}

export interface Reasoning extends PartBase {
  kind: 'reasoning';
  text: string;
  /** The signature or encrypted form. It is never edited, and never counted as text. */
  signature?: string;
  /** The signature is of the kind that may cover everything before it, as Claude's does. */
  bindsPrefix?: boolean;
}

export interface Media extends PartBase {
  kind: 'media';
  medium: 'image' | 'audio' | 'video' | 'document';
  mimeType?: string;
  /** The bytes in base64, where they are inline. */
  data?: string;
  url?: string;
  /** OpenAI's `detail`, or Gemini's media resolution. */
  detail?: string;
}

/** A block that the adapter does not interpret. It passes through unchanged and costs what its JSON costs. */
export interface Other extends PartBase {
  kind: 'other';
  type: string;
  /** The block without its bookkeeping, such as a cache mark, which the model does not read. By default, `raw`. */
  visible?: unknown;
}

export type Content = Text | Media | Other;

export interface ToolDefinition {
  name: string;
  description?: string;
  /** The JSON Schema of the arguments. */
  parameters?: unknown;
  /** The model's arguments must follow the schema exactly, so the host takes fewer schemas. */
  strict?: boolean;
  /** In Gemini's format, whether the schema is in its subset of OpenAPI, and not JSON Schema. */
  openApi?: boolean;
  /** The provider defines it, as with web search. */
  hosted?: boolean;
  /** What of it the model does not read until a search loads it. */
  deferred?: 'definition' | 'parameters';
  /** From the transcript's root. */
  path: Path;
  raw: unknown;
}
