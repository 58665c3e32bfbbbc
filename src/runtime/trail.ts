/** Writes the trail: numbers each event, chains it to the one before, and hands it to the sink. */
import { isContainer } from '../json/value.js';
import {
  type EventFields,
  type LoopEvent,
  type ResultHashes,
  TRAIL_VERSION,
  type TrailEvent,
  type TrailSink,
} from '../model/trail.js';
import { chainHash, hashText, keyed, keyIdOf } from '../policy/hash.js';
import { getOrCreate, lazy } from '../util/collections.js';
import { warn } from '../util/warn.js';

export interface TrailSettings {
  /** A function that takes each event, or a writable stream that takes them as NDJSON. */
  trail?: TrailSink;
  /** Keys the chain and the content hashes. By default it is the environment variable `CONVOPACK_TRAIL_KEY`. */
  trailKey?: string;
  /** A call with side effects runs only once the trail has taken its intent. */
  requireTrail?: boolean;
  /** Is called with each loop event, whether or not there is a trail. */
  onLoop?: (event: LoopEvent) => unknown;
}

export interface TrailOptions extends TrailSettings {
  /** Returns what the first event says about the run. */
  describeRun(): EventFields<'start'>;
}

/** What an event is about. */
interface Subject {
  tool: string;
  scope: string;
}

export const WHOLE_RUN: Subject = { tool: '', scope: '' };

interface NodeStream {
  write(line: string, done: (error?: unknown) => void): unknown;
  on(event: 'error', listener: (error: unknown) => void): unknown;
}

const isNodeStream = (sink: TrailSink | undefined): sink is TrailSink & NodeStream =>
  typeof sink === 'object' && 'on' in sink && typeof sink.on === 'function';

type OnError = (error: unknown) => void;

/** Holds each stream's one warning. A stream may serve any number of collapsers, and gets a single listener. */
const streamWarnings = new WeakMap<NodeStream, OnError>();

function warningOnce(failure = 'could not record an event, so the trail is incomplete'): OnError {
  let warned = false;
  return (error) => {
    if (!warned) warn(`convopack ${failure}: ${error}`);
    warned = true;
  };
}

/** A Node stream reports a failed write as an `error` event, which ends the process unless something listens. */
function warningFor(sink: TrailSink | undefined): OnError {
  if (!isNodeStream(sink)) return warningOnce();
  return getOrCreate(streamWarnings, sink, () => {
    const onError = warningOnce();
    sink.on('error', onError);
    return onError;
  });
}

export class Trail {
  stopped = false;
  /** The id is drawn with the first event, because workerd allows no random values while a module loads. */
  private readonly run = lazy(randomId);
  private readonly timeOf = rememberingLast((time: number) => new Date(time).toISOString());
  private readonly hashScope = rememberingLast((scope: string) => (scope ? this.keyed(hashText(scope)) : undefined));
  private readonly onError: OnError;
  /** The listener has a warning of its own, so that its failure does not use up the one about the trail. */
  private readonly onListenerError = warningOnce('called onLoop, and it failed');
  private events = 0;
  private lastHash = '';

  constructor(
    private readonly options: TrailOptions,
    private readonly now: () => number,
  ) {
    this.onError = warningFor(options.trail);
  }

  /** Writes the run's first event, unless that has been done. */
  start(): void {
    const { trail, trailKey, requireTrail, describeRun } = this.options;
    if (!trail || this.events > 0) return;
    this.record('start', WHOLE_RUN, { ...describeRun(), keyId: trailKey && keyIdOf(trailKey), requireTrail });
  }

  /** Writes the run's last event, and resolves once the sink has taken it. */
  async stop(): Promise<void> {
    const taken = this.record('stop', WHOLE_RUN, {}, true);
    this.stopped = true;
    await taken;
  }

  /** Returns whether the sink took the event. A stream is asked about that only with `confirm`. */
  record<Type extends TrailEvent['type']>(
    type: Type,
    subject: Subject,
    fields: EventFields<Type>,
    confirm = false,
  ): boolean | Promise<boolean> {
    const { trail, trailKey } = this.options;
    if (!trail || this.stopped) return false;
    if (type !== 'start') this.start();
    const event = this.event(type, subject, fields, ++this.events);
    const json = JSON.stringify(event);
    const hash = chainHash(this.lastHash, json, trailKey);
    this.lastHash = hash;
    if (typeof trail === 'function') return this.attempt(() => trail(Object.assign(event, { hash })));
    const line = `${json.slice(0, -1)},"hash":"${hash}"}\n`;
    return this.attempt(() => (confirm && isNodeStream(trail) ? flushed(trail, line) : trail.write(line)));
  }

  loop(subject: Subject, fields: EventFields<'loop'>): void {
    const { onLoop } = this.options;
    this.record('loop', subject, fields);
    if (onLoop)
      this.attempt(
        () => onLoop(this.event('loop', subject, { ...fields, cycle: [...fields.cycle] })),
        this.onListenerError,
      );
  }

  keyed(hash: string | undefined): string | undefined {
    return keyed(hash, this.options.trailKey);
  }

  keyedResult(hashes: ResultHashes | undefined): ResultHashes | undefined {
    const { trailKey } = this.options;
    if (!hashes || trailKey === undefined) return hashes;
    return {
      ...hashes,
      result: keyed(hashes.result, trailKey),
      structured: keyed(hashes.structured, trailKey),
      media: keyed(hashes.media, trailKey),
      attachments: hashes.attachments?.map((hash) => keyed(hash, trailKey)),
    };
  }

  private event<Type extends TrailEvent['type']>(
    type: Type,
    { tool, scope }: Subject,
    fields: EventFields<Type>,
    seq?: number,
  ): Extract<TrailEvent, { type: Type }> {
    const time = this.timeOf(this.now());
    const common = { v: TRAIL_VERSION, run: this.run(), seq, time, type, tool, scope: this.hashScope(scope) };
    return Object.assign(common, fields) as unknown as Extract<TrailEvent, { type: Type }>;
  }

  /** Calls a sink or a listener. One that fails must neither cost a caller its result nor fail unseen. */
  private attempt(send: () => unknown, onError = this.onError): boolean | Promise<boolean> {
    const fail = (error: unknown): false => {
      onError(error);
      return false;
    };
    try {
      const sent = send();
      return isContainer(sent) && 'then' in sent ? Promise.resolve(sent).then(() => true, fail) : true;
    } catch (error) {
      return fail(error);
    }
  }
}

function flushed(stream: NodeStream, line: string): Promise<void> {
  return new Promise((resolve, reject) => void stream.write(line, (error) => (error ? reject(error) : resolve())));
}

function randomId(): string {
  return Array.from(crypto.getRandomValues(new Uint8Array(6)), (byte) => byte.toString(16).padStart(2, '0')).join('');
}

/** Events come in bursts that share a millisecond and a scope, so the last answer is usually the next one too. */
function rememberingLast<Input, Output>(compute: (input: Input) => Output): (input: Input) => Output {
  let last: { input: Input; output: Output } | undefined;
  return (input) => {
    if (!last || last.input !== input) last = { input, output: compute(input) };
    return last.output;
  };
}
