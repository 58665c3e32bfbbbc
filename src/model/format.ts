/** What an adapter gives the rest of convopack: how to recognise, read and change one way of writing a log. */

import type { Change, Origins } from '../json/patch.js';
import type { JsonObject, Path } from '../json/value.js';
import { InputError } from '../util/errors.js';
import type { Edit, NewContent } from './edits.js';
import type { RequestBuilder } from './request.js';
import type { Fault, Level, Rule, RuleContext } from './rule.js';
import type { ApiName, HostName, TargetName } from './target.js';
import type { Call, HistoryRef, Message, Part, Recount, Result, Role, Transcript } from './transcript.js';

/** How strongly a message speaks for a format. */
export const Evidence = {
  /** It is not a message of this format. */
  none: 0,
  /** This format can read it, and so can others. */
  plain: 1,
  /** It has a role, field or block that marks this format. */
  marked: 2,
  /** It holds a call or a result, spelled this format's way. */
  calls: 3,
} as const;
export type Evidence = (typeof Evidence)[keyof typeof Evidence];

/** A format that convopack reads and writes has a `write`, and a read-only one has none. */
export type Format<Name extends string = string> = MessageFormat<Name> | SessionFormat<Name> | ReadOnlyFormat<Name>;

/** A list of messages, bare or in a request body. */
export interface MessageFormat<Name extends string = string> extends MessageReader<Name> {
  write: Writer;
  /** Present if `convert` can write this format. */
  request?: RequestBuilder;
}

/** A client's own log file, in which the records together are one conversation. */
export interface SessionFormat<Name extends string = string> extends SessionReader<Name> {
  write: SessionWriter;
  request?: undefined;
}

/** A record of what happened, such as a trace. It can be checked, counted and converted, but never edited. */
export type ReadOnlyFormat<Name extends string = string> = (MessageReader<Name> | SessionReader<Name>) & {
  write?: undefined;
  request?: undefined;
};

interface Reader<Name extends string> {
  name: Name;
  /** The more general format of which this one is a special case. Where both fit, detection takes this one. */
  refines?: Format;
  /** The provider API that takes this format as it is. Frameworks and datasets have none. */
  api?: ApiName;
  /** The one host that serves this format, whoever made the model. */
  host?: HostName;
  /** The rules about this format's own fields. */
  rules?: readonly Rule[];
  /** Where this format differs from what a shared rule says of its own severity. */
  severities?: readonly (readonly [Rule, Level])[];
  /** The tool policy for the built-in tools of the client that writes it. */
  preset?: string;
  turns: Turns;
  read(history: HistoryRef): Transcript;
}

export interface MessageReader<Name extends string = string> extends Reader<Name> {
  kind: 'messages';
  body: Body;
  fields: Fields;
  recognize(message: JsonObject): Evidence;
  /**
   * Set if `recognize` reads fields other than `role` on messages whose content is a string. Otherwise detection shows
   * it only one such message, for speed.
   */
  marksBareMessages?: boolean;
  /** Whether the fields beside the history are this format's. It decides where the messages hold no calls. */
  ownsBody?(body: JsonObject): boolean;
  /**
   * Whether a history that was detected as the format that this one refines is really in this one. Without this hook,
   * it is so if `recognize` finds a mark in any message.
   */
  claims?(history: HistoryRef, target: TargetName | undefined): boolean;
  /** Chooses among this format's own variants, which have one name and differ in how they are read or written. */
  dialect?(history: HistoryRef): Format;
  /** The histories in a record, where the format keeps them somewhere that no search for a list would look. */
  locate?(record: JsonObject): HistoryLocation[];
  /** Of the histories that `locate` found in one JSON value, those that no other repeats. */
  distinct?(locations: readonly HistoryLocation[]): HistoryLocation[];
}

export interface SessionReader<Name extends string = string> extends Reader<Name> {
  kind: 'session';
  /** Whether a line belongs to this client's session file. */
  isSessionRecord(record: JsonObject): boolean;
  /** Where the list of records is, if this one object is a whole session. */
  listInDocument?(record: JsonObject): Path | undefined;
  /** What a session's records say about the session itself. */
  identify?(history: HistoryRef): SessionIdentity;
}

export interface SessionIdentity {
  id?: string;
  /** The name that the user or the client gave it. */
  title?: string;
  /** What the user typed, best for a title first, where a compaction takes that out of the conversation. */
  prompts?: Iterable<string>;
  /** The folder in which the client ran. */
  project?: string;
}

/** The fields that a format knows in its messages. `defineFields` makes this from lists of names. */
export interface Fields {
  /** An object with a `role` is a message only if it has one of these, since an account has a role too. */
  content: readonly string[];
  message: FieldTable;
  block: FieldTable;
  passedThrough?: RegExp;
}

/** A field is always known, is an object to look into, or is known where a part of some kind was read. */
export type FieldTable = ReadonlyMap<string, 'known' | 'nested' | Part['kind']>;

/** The fields of the record or request body that holds a history. */
export interface Body {
  /** The usual places of the history. They are tried before any search, the shortest first. */
  keys: readonly Path[];
  /** Set if the gateway serves this format. */
  endpoint?: Endpoint;
  /** A string may stand in the history's place, as one user message. */
  takesPrompt?: boolean;
  /** The field that names the model, where it is not `model`. */
  modelKey?: string;
  /** The places of a JSON Schema for the reply, which is billed as input. */
  replySchemas?: readonly Path[];
  /** The places of the most tokens that the reply may take. The first that is set counts. */
  replyLimits?: readonly Path[];
  /** Whether the request obliges the model to call a tool, which lengthens some providers' tool prompts. */
  forcesCall?(body: JsonObject): boolean;
  /** Checks the request's choice of tool for the rule `invalid-tool-choice`, where that is not in `tool_choice`. */
  checkToolChoice?(context: RuleContext, report: (fault: Fault) => void): void;
  /** The fields that hold tool definitions, beside `tools`. A table may store them as JSON text. */
  toolKeys?: readonly string[];
  /** Set if OpenAI's models would get this body through Chat Completions, where some add a prompt to the tool definitions. */
  sentAsChat?: boolean;
  /** OpenAI has published a formula for the cost of tool definitions in this spelling, so their count can be exact. */
  hasToolFormula?: boolean;
}

/** Where an API takes a history, and how it answers with an error. */
export interface Endpoint {
  /** Matches the end of the path. Its first group, if it has one, is the model's name. */
  path: RegExp;
  error(status: number, message: string): JsonObject;
}

export function writerOf({ format }: Transcript): Writer {
  if (format.write) return format.write;
  throw new InputError(
    `${format.name} is a record of what happened, which convopack reads but does not edit: make a history of it first, with convopack convert --to openai-chat`,
  );
}

/** Work that edits calls this first, so that a read-only format is refused even where nothing would change. */
export function refuseReadOnly(transcript: Transcript): void {
  writerOf(transcript);
}

/** Added to a format's type, this puts its name into `OutputFormat`. */
export interface HasRequest<Name extends string> {
  name: Name;
  request: RequestBuilder;
}

/** Added to a format's type, this puts the names of its own rules into `RuleName`. */
export interface OwnRules<Rules extends readonly Rule[]> {
  rules: Rules;
}

/** How the format arranges a call and its result. */
export interface Turns {
  /** Consecutive assistant messages are one turn. */
  joinsAssistant?: boolean;
  /** A turn's results lie in the unbroken run after it, all in the one message after it, or anywhere later. */
  results: 'next-run' | 'next-message' | 'anywhere';
  /** Results are blocks in a message of this role. Without it, each result is a message. */
  resultRole?: 'user' | 'tool';
  /** The user's text may follow results in one message. */
  resultsShareMessage?: boolean;
  /** The provider may refuse two messages of one role in a row. */
  alternates?: boolean;
  /** What pairs a result with its call where ids do not. */
  fallback?: 'name' | 'order';
  /** A system message in mid-history is valid only between a user turn and the answer to it. */
  anchorsSystem?: boolean;
}

/** How a format writes new and changed things. Paths start at the message's `raw`. */
export interface Writer {
  /** A new message. Its content is text, and blocks that are already in this format. */
  message(role: Role, content: readonly NewContent[], transcript: Transcript): JsonObject;
  /** A text block, for formats in which text can join an existing message. */
  text?(text: string): unknown;
  /** A new result: a block or a message, as `Turns.resultRole` says. A format has this or `answerInPlace`. */
  result?(call: Call, text: string, transcript: Transcript): unknown;
  /** Answers a call in a format that stores the result on the call itself. */
  answerInPlace?(call: Call, text: string): Change[];
  content(result: Result, content: readonly NewContent[]): Change[];
  id(part: Call | Result, id: string): Change[];
  /** Present if a request must ask for caching by marks in its history. */
  cacheMarks?: CacheMarks;
  /** Returns the edits that give a call Gemini's thought signature, or none if it has one. */
  signCall?(call: Call, signature: string): Edit[];
  /** Returns the edits that make one message of several that have one role, or none if something would be lost. */
  join?(run: readonly Message[]): Edit[];
  /** Further edits that keep the format's own links whole, given these. */
  followUpEdits?(edits: readonly Edit[], transcript: Transcript): Edit[];
  /** Runs before a message is patched. Use it to remove a list that the edits left empty. */
  finalizeChanges?(message: Message, changes: Change[]): Change[];
  /** Puts the edited messages back, where they are not simply the entries of a list. Returns the new root. */
  store?(transcript: Transcript, sequence: readonly Placed[], origins: Origins): unknown;
}

export interface SessionWriter extends Writer {
  /** Lowers the size of the context that a session has logged, by which its client decides to compact. */
  resetLoggedUsage?(transcript: Transcript, size: Recount): Edit[];
  /** Brings a mended line to the length in bytes that it had, for a client that indexes its log by offset. */
  padToByteLength?(text: string, length: number): string;
}

/** How a format marks the end of a prefix that the provider should cache. */
export interface CacheMarks {
  /** The marks of a request, in the order of the prompt: tools, system, messages. */
  list(transcript: Transcript): CacheMark[];
  /** Whether the model of this name refuses any mark. */
  lacksCache?(model: string): boolean;
  canHold(part: Part): boolean;
  /** Returns the edits that mark a part, or none if it has a mark. */
  add(part: Part): Edit[];
  /** Returns the edits that take a part's mark away, if it has one. */
  remove(part: Part): Edit[];
}

export interface CacheMark {
  /** Absent for a mark on a tool or on the body. */
  at: Part | Message | undefined;
  /** From the message, or from the root if there is no `at`, to the mark. */
  field: Path;
  /** Set if the mark lasts an hour, and not five minutes. */
  long: boolean;
  /** Why the provider refuses a mark in this place. */
  refusal?: string;
}

/** A message of the edited conversation. */
export interface Placed {
  raw: JsonObject;
  /** What it was before the edits; absent for a new message. */
  source?: Message;
  moved?: boolean;
}

/** A history within a record. */
export interface HistoryLocation {
  /** From the record to the history's root. */
  path: Path;
  ref: HistoryRef;
  /** Set where a format located the history itself. */
  format?: Format;
  /** The changes that put an edited root back, where the history is a decoded view of the record. */
  encode?(root: unknown, origins: Origins): Change[];
  /** Set if the view has the record's own keys, so that a path in the one names a place in the other. */
  keepsPaths?: boolean;
}
