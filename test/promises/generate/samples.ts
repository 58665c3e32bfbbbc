/** Conversations as users hold them: in some format, in some envelope, sound or damaged. */
import fc from 'fast-check';
import * as agents from './agents.js';
import { damage, harms, showsOwners } from './damage.js';
import * as frameworks from './frameworks.js';
import * as openModels from './open-models.js';
import * as providers from './providers.js';
import { plans, scriptOf } from './script.js';
import * as sessions from './sessions.js';

export const DIALECTS = Object.entries({ ...providers, ...frameworks, ...agents, ...openModels }).filter(
  ([, { spell }]) => spell,
);
export const SESSIONS = Object.entries(sessions);

/** Each puts a history into a value, and finds it there again. */
const ENVELOPES = {
  list: { wrap: (list) => list, unwrap: (value, { sent }) => sent?.(value) ?? value },
  body: {
    wrap: (list, { key = 'messages', request }, model, system) => request?.(list, model, system) ?? { [key]: list },
    unwrap: (value, { key = 'messages' }) => value[key],
  },
  wrapper: { wrap: (traj) => ({ run: 7, log: { traj } }), unwrap: (value) => value.log.traj },
  events: {
    wrap: (list) => ({ events: list.map((message, at) => ({ at, message })) }),
    unwrap: (value) => value.events.map(({ message }) => message),
  },
  spans: {
    wrap: (list) => [{ attributes: { 'gen_ai.input.messages': JSON.stringify(list) } }],
    unwrap: ([{ attributes }]) => JSON.parse(attributes['gen_ai.input.messages']),
  },
  span: {
    wrap(list) {
      const attributes = [{ key: 'gen_ai.input.messages', value: { stringValue: JSON.stringify(list) } }];
      return { resourceSpans: [{ scopeSpans: [{ spans: [{ name: 'chat', attributes }] }] }] };
    },
    unwrap: (value) => JSON.parse(value.resourceSpans[0].scopeSpans[0].spans[0].attributes[0].value.stringValue),
  },
};

function envelopesOf({ format, requestOnly, sent }) {
  if (sent) return ['list'];
  if (requestOnly) return ['body'];
  return ['list', 'body', 'body', 'wrapper', 'events', ...(format === 'otel' ? ['span', 'spans'] : [])];
}

export function samples(dialect, { damaged = true, envelopes = envelopesOf(dialect) } = {}) {
  const choices = fc.record({
    plan: plans,
    harms: damaged ? harms : fc.constant([]),
    envelope: fc.constantFrom(...envelopes),
    model: fc.constantFrom(...(dialect.models ?? [undefined])),
  });
  // With no call in it, a damaged history may not show its format, and so which rules hold.
  return choices
    .map((chosen) => sampleOf(dialect, chosen))
    .filter(({ list, damaged }) => !damaged || (dialect.marks ?? /SECRET[CR]/).test(JSON.stringify(list)));
}

function sampleOf(dialect, { plan, harms, envelope, model }) {
  const isRequest = envelope === 'body' && dialect.request !== undefined;
  const script = damage(scriptOf(plan, dialect.can, isRequest), harms);
  const { wrap, unwrap } = ENVELOPES[envelope];
  const list = dialect.spell(script);
  const input = wrap(list, dialect, model, providers.preamble(script));
  return {
    name: dialect.name ?? dialect.format,
    format: dialect.format,
    model: isRequest ? model : undefined,
    input,
    list: dialect.sent?.(list) ?? list,
    isSession: dialect.sent !== undefined,
    damaged: harms.length > 0,
    listIn: (value) => unwrap(value, dialect),
    showsOwners: showsOwners(harms, plan, dialect.can),
    [fc.toStringMethod]: () => `${harms.map(({ name }) => name)} ${JSON.stringify(input)}`,
  };
}
