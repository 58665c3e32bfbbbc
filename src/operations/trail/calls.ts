/** Puts the events of a trail together into calls, for `audit`, `show` and `stats`. */

import { parse, textOf } from '../../json/text.js';
import { asArray, asString, isObject, isPresent, type JsonObject } from '../../json/value.js';
import type { Position } from '../../model/revision.js';
import type { Finding } from '../../model/rule.js';
import { TRAIL_VERSION } from '../../model/trail.js';
import { hashText, keyed } from '../../policy/hash.js';
import { canonical } from '../../policy/key.js';
import { ConvopackError } from '../../util/errors.js';

/** A JSON value of a trail or of other evidence, and where it is. */
export interface Located {
  value: unknown;
  at: Position;
  /** The line that the value was parsed from, where that is at hand. */
  text?: string;
}

/** Builds a finding of an audit or of a trail's check. No repair can mend one, since it is about what happened. */
export function findingAt(
  at: Position,
  { rule, severity, callId, tool, message }: Pick<Finding, 'rule' | 'severity' | 'callId' | 'tool' | 'message'>,
): Finding {
  return { rule, severity, ...at, ...(callId && { callId }), ...(tool && { tool }), message, fixable: false };
}

/** An event as a file holds it. Nothing but these two fields has been checked. */
export type StoredEvent = JsonObject & { v: number; run: string };

export const isTrailEvent = (value: unknown): value is StoredEvent =>
  isObject(value) && typeof value.v === 'number' && typeof value.run === 'string' && isPresent(value.type);

/** One intent, and what became of it. */
export interface TrailCall {
  intent: StoredEvent;
  at: Position;
  answer?: StoredEvent;
  late?: StoredEvent;
  /** The execution that it waited for or was answered by, if the trail holds that. */
  execution?: unknown;
  /** How many executions it was the first cause of. A batch that was declined makes that two. */
  started: number;
}

export class CallReader {
  /** Holds the calls that later events may still be about. */
  private readonly open = new Map<string, TrailCall>();
  private readonly executions = new Set<string>();

  /** Takes the next event, and returns the call that an intent opens or an answer closes. */
  add(event: StoredEvent, at: Position): TrailCall | undefined {
    if (event.v !== TRAIL_VERSION) {
      throw new ConvopackError(
        `this convopack reads trail version ${TRAIL_VERSION}, not ${event.v}: upgrade convopack`,
      );
    }
    // Many collapsers may share a file, and each numbers from 1.
    const keyOf = (number: unknown): string => `${event.run} ${textOf(number)}`;
    if (event.type === 'intent') {
      const call = { intent: event, at, started: 0 };
      this.open.set(keyOf(event.intent), call);
      return call;
    }
    if (event.type === 'execution') {
      this.executions.add(keyOf(event.execution));
      for (const [place, intent] of asArray(event.intents).entries()) {
        const call = this.open.get(keyOf(intent));
        if (call) Object.assign(call, { execution: event.execution, started: call.started + Number(place === 0) });
      }
    }
    const call = this.open.get(keyOf(event.intent));
    if (call && event.type === 'late') call.late = event;
    if (!call || call.answer || event.type !== 'answer') return undefined;
    call.answer = event;
    if (this.executions.has(keyOf(event.execution))) call.execution = event.execution;
    if (event.outcome !== 'unknown') this.open.delete(keyOf(event.intent));
    return call;
  }

  unanswered(): TrailCall[] {
    return [...this.open.values()].filter(({ answer }) => !answer);
  }
}

/** Narrows a trail to some of its calls. */
export interface TrailFilter {
  /** A run's id. */
  run?: string;
  /** A scope as it was stated, as JSON if it is no string, or its hash. */
  scope?: string;
  principal?: string;
}

export const isNarrowed = ({ run, scope, principal }: TrailFilter): boolean =>
  run !== undefined || scope !== undefined || principal !== undefined;

/** Returns a test of whether an intent, or another event with the same fields, passes the filter. */
export function selectorOf({ run, scope, principal }: TrailFilter, key?: string): (event: StoredEvent) => boolean {
  const stated =
    scope === undefined ? [] : [scope, parse(scope) ?? scope].map((value) => hashText(canonical(value) ?? ''));
  const hashes = new Set<unknown>([scope, ...stated, ...stated.map((hash) => keyed(hash, key))]);
  return (event) =>
    (run === undefined || event.run === run) &&
    (scope === undefined || hashes.has(event.scope)) &&
    (principal === undefined || event.principal === principal);
}

/** Follows a trail's events in order, and says of each whether the filter takes it. */
export class EventSelector {
  readonly passes: (event: StoredEvent) => boolean;
  /** A loop event names no principal, but follows its call at once, so it goes the way of the last call. */
  private tookLastCall = false;

  constructor(filter: TrailFilter, key?: string) {
    this.passes = selectorOf(filter, key);
  }

  /** `call` is the one that the event opens or closes, if any. */
  takes(event: StoredEvent, call: TrailCall | undefined): boolean {
    if (call) this.tookLastCall = this.passes(call.intent);
    return call || event.type === 'loop' ? this.tookLastCall : this.passes(event);
  }
}

/** A filter that leaves nothing is most likely a typing mistake, and a check of nothing must not pass. */
export function nothingSelected(filter: TrailFilter): ConvopackError {
  const names = (['run', 'scope', 'principal'] as const).filter((name) => filter[name] !== undefined);
  return new ConvopackError(`no call in the trail matches ${names.map((name) => `--${name}`).join(' and ')}`);
}

/** Returns an event's time in milliseconds, or `NaN` if it has none. */
export const timeOf = (event: StoredEvent | undefined): number => Date.parse(asString(event?.time) ?? '');
