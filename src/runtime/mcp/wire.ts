/** JSON-RPC messages as lines. A message that nothing edits goes on as the bytes that it came in. */
import { childrenOf, skipSpace } from '../../json/scan.js';
import { parseExact, stringify } from '../../json/text.js';
import { asObject, isObject, type JsonObject, valueAt } from '../../json/value.js';

/** A longer line is not parsed. */
const MAX_LINE_BYTES = 256 * 2 ** 20;
/** A server need never answer a cancelled request, so only this many are remembered. */
const MAX_CANCELLED = 1000;
const PROGRESS_TOKEN = ['params', '_meta', 'progressToken'];
const CONNECTION_CLOSED = -32000;

export type Line = Uint8Array | string;

export interface Message {
  /** Empty where the line is not a JSON object. */
  body: JsonObject;
  /** The message's bytes or text, with the line ending. */
  line: Line;
  /** Set if it came in an array of messages, which one revision of the protocol allows. */
  grouped?: boolean;
  /** Set on an error that the proxy sends in the place of a server that has gone. */
  serverGone?: boolean;
}

let decoder: { decode(bytes: Uint8Array): string } | undefined;

function textOfLine(line: Line): string {
  if (typeof line === 'string') return line;
  decoder ??= new TextDecoder('utf-8', { ignoreBOM: true });
  return line.length > MAX_LINE_BYTES ? '\0' : decoder.decode(line);
}

/** Returns the same key for the ids `1` and `1.0`, and another for `"1"`. */
export const keyOfId = (id: unknown): string => stringify(id);

export const progressTokenOf = (request: Message): unknown => valueAt(request.body, PROGRESS_TOKEN);

export function messageOf(body: JsonObject): Message {
  return { body, line: `${stringify({ jsonrpc: '2.0', ...body })}\n` };
}

/** Returns the line with another value at `path`, and all else as it was. */
export function replaced(line: Line, path: readonly string[], value: unknown): string {
  const text = textOfLine(line);
  let span = { valueStart: skipSpace(text, 0), end: text.length };
  for (const key of path) {
    const child = childrenOf(text, span.valueStart).findLast((member) => member.key === key);
    if (!child) return text;
    span = child;
  }
  return text.slice(0, span.valueStart) + stringify(value) + text.slice(span.end);
}

/**
 * Whether a server might read the message otherwise than the proxy does. Parsers differ on text that is not quite
 * JSON and on a key that occurs twice, and Go's matches keys whatever their case.
 */
export function isAmbiguous({ body, line }: Message): boolean {
  const text = textOfLine(line);
  if (Object.keys(body).length === 0) return text.trim() !== '';
  const members = childrenOf(text, skipSpace(text, 0));
  const params = members.find(({ key }) => key === 'params');
  const isUnclear = (keys: (string | undefined)[], name: string): boolean => {
    const alike = keys.filter((key) => key?.toUpperCase() === name.toUpperCase());
    return alike.length > 1 || alike.some((key) => key !== name);
  };
  const keys = members.map(({ key }) => key);
  if (['id', 'method', 'params'].some((name) => isUnclear(keys, name))) return true;
  if (body.method !== 'tools/call') return body.method !== undefined && typeof body.method !== 'string';
  const paramKeys = params && isObject(body.params) ? childrenOf(text, params.valueStart).map(({ key }) => key) : [];
  return isUnclear(paramKeys, 'name') || isUnclear(paramKeys, 'arguments');
}

/** One direction of the connection. */
export class Channel {
  private gathered: Line[] | undefined;

  constructor(private readonly write: (line: Line) => void) {}

  send(line: Line): void {
    if (this.gathered) this.gathered.push(line);
    else this.write(line);
  }

  /** Hands each message of a line to `handle`. What that sends for the members of an array goes on as an array. */
  carry(line: Line, handle: (message: Message) => void): void {
    const text = textOfLine(line);
    const value = parseExact(text);
    if (!Array.isArray(value) || value.length === 0 || !value.every(isObject)) {
      handle({ body: asObject(value), line });
      return;
    }
    const members = childrenOf(text, skipSpace(text, 0)).map(({ start, end }) => `${text.slice(start, end)}\n`);
    const sent: Line[] = [];
    this.gathered = sent;
    for (const [index, member] of members.entries()) {
      handle({ body: asObject(value[index]), line: member, grouped: true });
    }
    this.gathered = undefined;
    if (sent.length === members.length && sent.every((member, index) => member === members[index])) this.write(line);
    else if (sent.length > 0) this.write(`[${sent.map((member) => textOfLine(member).trimEnd()).join(',')}]\n`);
  }
}

interface Handlers {
  onResponse(response: Message): void;
  onProgress(notification: Message): void;
}

/** A request that was sent to the server, under the id and the progress token that the server knows. */
interface SentRequest {
  id: unknown;
  token: unknown;
  handlers: Handlers;
}

/** The requests that the server has yet to answer. */
export class OpenRequests {
  private readonly byId = new Map<string, SentRequest>();
  private readonly byToken = new Map<string, SentRequest>();
  private readonly cancelled = new Set<SentRequest>();
  private renamed = 0;

  constructor(private readonly toServer: Channel) {}

  /**
   * Sends a request as it is, unless its id or progress token is still in use here: a client may reuse those of a
   * request that it cancelled, while that request runs on for other callers.
   */
  request(request: Message, handlers: Handlers): SentRequest {
    const sent = { id: request.body.id, token: progressTokenOf(request), handlers };
    let { line } = request;
    if (this.byId.has(keyOfId(sent.id))) {
      sent.id = `convopack-${++this.renamed}`;
      line = replaced(line, ['id'], sent.id);
    }
    if (sent.token !== undefined) {
      if (this.byToken.has(keyOfId(sent.token))) {
        sent.token = `convopack-${++this.renamed}`;
        line = replaced(line, PROGRESS_TOKEN, sent.token);
      }
      this.byToken.set(keyOfId(sent.token), sent);
    }
    this.byId.set(keyOfId(sent.id), sent);
    this.toServer.send(line);
    return sent;
  }

  /** Passes on a client's cancellation, which may name another caller of the same execution. */
  cancel(sent: SentRequest, { body, line }: Message): void {
    const isNamed = keyOfId(asObject(body.params).requestId) === keyOfId(sent.id);
    this.toServer.send(isNamed ? line : replaced(line, ['params', 'requestId'], sent.id));
    if (this.cancelled.add(sent).size <= MAX_CANCELLED) return;
    const [oldest] = this.cancelled;
    if (oldest) this.forget(oldest);
  }

  /** Hands a response or progress to its request's handlers, and says whether there was such a request. */
  receive(message: Message): boolean {
    const { id, method, params } = message.body;
    if (method === 'notifications/progress') {
      const sent = this.byToken.get(keyOfId(asObject(params).progressToken));
      sent?.handlers.onProgress(message);
      return sent !== undefined;
    }
    const sent = method === undefined && id !== undefined ? this.byId.get(keyOfId(id)) : undefined;
    if (!sent) return false;
    this.forget(sent);
    sent.handlers.onResponse(message);
    return true;
  }

  /** Answers every open request with an error, in the server's place. */
  failAll(message: string): void {
    for (const sent of this.byId.values()) {
      if (this.cancelled.has(sent)) continue;
      this.receive({ ...messageOf({ id: sent.id, error: { code: CONNECTION_CLOSED, message } }), serverGone: true });
    }
  }

  private forget(sent: SentRequest): void {
    this.byId.delete(keyOfId(sent.id));
    if (sent.token !== undefined) this.byToken.delete(keyOfId(sent.token));
    this.cancelled.delete(sent);
  }
}
