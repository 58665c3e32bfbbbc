/** One connection between an MCP client and a server: lines in, lines out, and tool calls through the engine. */
import { textOf } from '../../json/text.js';
import { asArray, asObject, asString, isPresent } from '../../json/value.js';
import type { CompiledPolicy, Policy } from '../../model/policy.js';
import type { Caller, EventFields, PeerEvent, UnknownReason } from '../../model/trail.js';
import { hashArguments, hashesOfBlocks, hashResult } from '../../policy/hash.js';
import { canonical, without } from '../../policy/key.js';
import { compilePolicy, hashPolicy, matcherOf } from '../../policy/policy.js';
import { ConvopackError } from '../../util/errors.js';
import type { Call, CallRequest, ResultKind, RunHandle } from '../call.js';
import { Engine, writesOf } from '../engine.js';
import { unknownReasonOf } from '../results.js';
import { type TrailSettings, WHOLE_RUN } from '../trail.js';
import { ServerState, taskIn } from './server.js';
import {
  Channel,
  isAmbiguous,
  keyOfId,
  type Line,
  type Message,
  messageOf,
  OpenRequests,
  progressTokenOf,
  replaced,
} from './wire.js';

const CALL_IDS = ['claudecode/toolUseId', 'callId'];
/** Any other field of `_meta` may name a user, a conversation or a capability, so it is part of the scope. */
const PER_CALL_META = ['progressToken', 'traceparent', 'tracestate', 'baggage', ...CALL_IDS];
/** A call with any other parameter asks for a task, or continues an exchange of its own. */
const PLAIN_PARAMS = new Set(['name', 'arguments', '_meta']);
const INVALID_REQUEST = -32600;
/** Requests that a client sends together arrive within this many milliseconds of each other. */
const PARALLEL_MS = 10;

export interface SessionOptions extends TrailSettings {
  policy: Policy;
  /**
   * Set where `policy` draws on a config file that the user did not name. This one does not, and it governs each tool
   * that the server says writes, or has not listed.
   */
  trustedPolicy?: Policy;
  trustAnnotations?: boolean;
  /** Names or globs. Where `allow` is given, a tool must match it. A tool that matches `deny` is refused even so. */
  allow?: readonly string[];
  deny?: readonly string[];
  principal?: string;
  /** What the trail's first event says beside the policy. */
  about?: Omit<EventFields<'start'>, 'policy'>;
  now?: () => number;
  toClient(line: Line): void;
  toServer(line: Line): void;
}

export class Session {
  private readonly toClient: Channel;
  private readonly toServer: Channel;
  private readonly policy: CompiledPolicy;
  private readonly trustedPolicy: CompiledPolicy;
  private readonly isAllowed: (tool: string) => boolean;
  /** Set where no call may reach the server unchecked, so that a message that cannot be checked is refused. */
  private readonly isGuarded: boolean;
  private readonly now: () => number;
  private readonly engine: Engine;
  private readonly requests: OpenRequests;
  private readonly server: ServerState;
  /** Holds, by id, a function that cancels each request that the client waits for. */
  private readonly waiting = new Map<string, (cancellation: Message) => void>();
  private readonly peers = new Map<PeerEvent['role'], string>();

  constructor(private readonly options: SessionOptions) {
    const { policy, trustedPolicy, trustAnnotations, allow, deny, requireTrail, about } = options;
    const [allows, denies] = [matcherOf(allow ?? '*'), matcherOf(deny ?? [])];
    this.toClient = new Channel(options.toClient);
    this.toServer = new Channel(options.toServer);
    this.policy = compilePolicy(policy);
    this.trustedPolicy = trustedPolicy ? compilePolicy(trustedPolicy) : this.policy;
    this.isAllowed = (tool) => allows(tool) && !denies(tool);
    this.isGuarded = Boolean(allow || deny || requireTrail);
    this.now = options.now ?? Date.now;
    this.engine = new Engine(this.policy, {
      ...options,
      describeRun: () => ({ policy: hashPolicy({ ...policy, trustAnnotations, allow, deny }), ...about }),
      now: this.now,
      deliver: this.policy.loops.refuse ? (answer) => setTimeout(answer, PARALLEL_MS) : (answer) => answer(),
    });
    this.requests = new OpenRequests(this.toServer);
    this.server = new ServerState(this.engine);
    this.engine.log.trail.start();
  }

  /** Whether the client still waits for an answer. */
  get isBusy(): boolean {
    return this.waiting.size > 0;
  }

  fromClient(line: Line): void {
    this.toServer.carry(line, (message) => {
      const { id, method, params } = message.body;
      const isRequest = isPresent(id) && method !== undefined;
      const tool = method === 'tools/call' && isRequest ? asString(asObject(params).name) : undefined;
      const isMalformedCall = method === 'tools/call' && tool === undefined;
      if (this.isGuarded && (isMalformedCall || isAmbiguous(message))) return this.reject(message);
      if (!isRequest) return this.notice(message);
      this.notePeer('client', params);
      return tool === undefined ? this.relay(message) : this.callTool(tool, message);
    });
  }

  fromServer(line: Line): void {
    this.toClient.carry(line, (message) => {
      this.notePeer('server', message.body.result);
      if (this.requests.receive(message)) return;
      // A response that nobody waits for may be the late one of a write that has been forgotten.
      if (message.body.method !== undefined || isPresent(message.body.id)) this.server.observe(message);
      this.toClient.send(this.withoutDeniedTools(message).line);
    });
  }

  /** Answers all that still waits with this error, and ends the run. */
  serverGone(message: string): Promise<void> {
    this.requests.failAll(message);
    return this.engine.log.stop();
  }

  /** Handles a message from the client that wants no response. */
  private notice(message: Message): void {
    const { method, params } = message.body;
    const key = method === 'notifications/cancelled' ? keyOfId(asObject(params).requestId) : '';
    const cancel = this.waiting.get(key);
    if (cancel) {
      this.waiting.delete(key);
      cancel(message);
    } else {
      this.server.observe(message);
      this.toServer.send(message.line);
    }
  }

  /** Refuses a message that may be a tool call, but cannot be checked as one. */
  private reject(message: Message): void {
    const error = { code: INVALID_REQUEST, message: 'Not passed on: convopack could not check this message.' };
    const answer = (): void => this.toClient.send(messageOf({ id: message.body.id ?? null, error }).line);
    const tool = asString(asObject(message.body.params).name) ?? '';
    this.engine.turnAway({ ...this.callOf(tool, message), answer }, new ConvopackError(error.message), 'denied');
  }

  private relay(request: Message): void {
    const watcher = this.server.watch(request);
    const recordRead = this.readRecorder(request);
    let cancelled = false;
    const sent = this.requests.request(request, {
      onProgress: (progress) => cancelled || this.sendProgress(request, progress),
      onResponse: (response) => {
        watcher.onResponse(response);
        if (cancelled) return;
        recordRead?.(response);
        this.respond(request, request.body.method === 'tools/list' ? this.withoutDeniedTools(response) : response);
      },
    });
    this.waiting.set(keyOfId(request.body.id), (cancellation) => {
      cancelled = true;
      watcher.onCancel();
      recordRead?.(undefined);
      this.requests.cancel(sent, cancellation);
    });
  }

  private callTool(tool: string, message: Message): void {
    const call = this.callOf(tool, message);
    if (!this.isAllowed(tool)) {
      this.engine.turnAway(call, new ConvopackError(`Not run: the tool ${tool} is not allowed here.`), 'denied');
      return;
    }
    // This comes before the call is submitted, because a fresh result may be answered at once.
    this.waiting.set(keyOfId(message.body.id), (cancellation) => {
      const isTimeout = unknownReasonOf(asObject(cancellation.body.params).reason) === 'timeout';
      this.engine.leave(request, cancellation, isTimeout ? 'timeout' : 'cancelled');
    });
    const request: CallRequest = this.engine.submit(call);
  }

  private callOf(tool: string, request: Message): Call {
    const params = asObject(request.body.params);
    const annotation = this.server.annotationFor(tool);
    const policy = annotation === 'reads' || annotation === 'silent' ? this.policy : this.trustedPolicy;
    const scope = scopeOf(request);
    const shares = scope !== undefined && !request.grouped && Object.keys(params).every((key) => PLAIN_PARAMS.has(key));
    const call: Call = {
      tool,
      rule: policy.ruleFor(tool, this.options.trustAnnotations === true && annotation === 'reads'),
      input: params.arguments ?? {},
      callId: CALL_IDS.map((key) => asString(asObject(params._meta)[key])).find(isPresent),
      caller: this.callerOf(request),
      scope: scope ?? '',
      variant: shares ? '' : undefined,
      results: responses,
      run: (_, handle) => this.execute(call, request, handle),
      onUpdate: (progress: Message) => this.sendProgress(request, progress),
      answer: ({ thrown, value }) => this.respond(request, thrown ? refusalOf(request, value) : (value as Message)),
    };
    return call;
  }

  private callerOf({ body }: Message): Caller {
    const meta = asObject(asObject(body.params)._meta);
    return {
      principal: this.options.principal ?? asString(meta.principal),
      requestId: /string|number|bigint/.test(typeof body.id) ? textOf(body.id) : undefined,
      traceparent: asString(meta.traceparent),
    };
  }

  private execute(call: Call, request: Message, handle: RunHandle): (cancellation: unknown) => void {
    const sent = this.requests.request(request, {
      onProgress: handle.notify,
      onResponse: (response) => {
        const writes = !call.rule.readOnly;
        if (writes) this.server.noteWrite(response, () => writesOf(call));
        handle.settle({ thrown: false, value: response, unknown: writes ? unknownReasonIn(response) : undefined });
      },
    });
    return (cancellation) => this.requests.cancel(sent, cancellation as Message);
  }

  private respond(request: Message, { body, line }: Message): void {
    const key = keyOfId(request.body.id);
    this.waiting.delete(key);
    this.toClient.send(key === keyOfId(body.id) ? line : replaced(line, ['id'], request.body.id));
  }

  private sendProgress(request: Message, { body, line }: Message): void {
    const token = progressTokenOf(request);
    if (token === undefined) return;
    const isOwn = keyOfId(token) === keyOfId(asObject(body.params).progressToken);
    this.toClient.send(isOwn ? line : replaced(line, ['params', 'progressToken'], token));
  }

  private withoutDeniedTools(response: Message): Message {
    const listed = asArray(asObject(response.body.result).tools);
    const allowed = listed.filter((tool) => this.isAllowed(asString(asObject(tool).name) ?? ''));
    if (allowed.length === listed.length) return response;
    return { ...response, line: replaced(response.line, ['result', 'tools'], allowed) };
  }

  /** For a read of a resource or a prompt, returns a function that records its response, or that it got none. */
  private readRecorder(request: Message): ((response: Message | undefined) => void) | undefined {
    const { method, params } = request.body;
    if (!this.options.trail || (method !== 'resources/read' && method !== 'prompts/get')) return undefined;
    const { trail } = this.engine.log;
    const { uri, name, arguments: args } = asObject(params);
    const began = this.now();
    return (response) => {
      const result = response?.body.result;
      const subject = { tool: asString(name) ?? '', scope: scopeOf(request) ?? '' };
      trail.record('read', subject, {
        method,
        args: trail.keyed(hashArguments(method === 'resources/read' ? uri : args)),
        ...this.callerOf(request),
        outcome: isPresent(result) ? 'ok' : response ? 'error' : 'aborted',
        result: isPresent(result) ? trail.keyed(hashResult(result)) : undefined,
        ms: this.now() - began,
      });
    };
  }

  /** Records what a side says it is. Older revisions say that in the handshake, and newer ones in each `_meta`. */
  private notePeer(role: PeerEvent['role'], fields: unknown): void {
    if (!this.options.trail) return;
    const field = role === 'client' ? 'clientInfo' : 'serverInfo';
    const { _meta, [field]: direct } = asObject(fields);
    const info = asObject(direct ?? asObject(_meta)[`io.modelcontextprotocol/${field}`]);
    const [name, version] = [asString(info.name), asString(info.version)];
    if (name === undefined || this.peers.get(role) === `${name} ${version}`) return;
    this.peers.set(role, `${name} ${version}`);
    this.engine.log.trail.record('peer', WHOLE_RUN, { role, name, version });
  }
}

/** Returns the key of a request's scope, or `undefined` if no key can be made of its `_meta`. */
function scopeOf({ body }: Message): string | undefined {
  const key = canonical(without(asObject(asObject(body.params)._meta), PER_CALL_META));
  return key === '{}' ? '' : key;
}

/** A server that is a bridge to another, or that calls an API, passes on the time-outs that it meets. */
function unknownReasonIn({ body, serverGone }: Message): UnknownReason | undefined {
  if (serverGone) return 'lost';
  const { isError, content } = asObject(body.result);
  return unknownReasonOf(isError === true ? asObject(asArray(content)[0]).text : body.error);
}

/** A refusal is sent as a tool's error, not as the protocol's, so that the model gets to read it. */
function refusalOf(request: Message, error: unknown): Message {
  const content = [{ type: 'text', text: error instanceof Error ? error.message : String(error) }];
  return messageOf({ id: request.body.id, result: { resultType: 'complete', content, isError: true } });
}

/** A stored response takes this many times its length, since both the line and its parsed form are held. */
const MEMORY_PER_BYTE = 3;

const responses: ResultKind<Message> = {
  failed: ({ body }) => !isPresent(body.result) || asObject(body.result).isError === true,

  snapshot(response) {
    const { result } = response.body;
    const isComplete = (asObject(result).resultType ?? 'complete') === 'complete' && !taskIn(result);
    return isComplete ? { bytes: MEMORY_PER_BYTE * response.line.length, open: () => response } : undefined;
  },

  hashes({ body }) {
    if (!isPresent(body.result)) return { result: hashResult(asObject(body.error).message), isError: true };
    const { content, structuredContent, isError } = asObject(body.result);
    const structured = isPresent(structuredContent) ? hashResult(structuredContent) : undefined;
    return { ...hashesOfBlocks(content), structured, isError: isError === true || undefined };
  },
};
