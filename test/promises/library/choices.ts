/** The options that the commands which rewrite a history share, in every combination that the command line accepts. */
import fc from 'fast-check';
import { expect } from 'vitest';
import { validate } from '../../../src/api/index.js';
import { RULES } from '../../../src/registry.js';
import { TARGET_NAMES } from '../../../src/targets/hosts.js';
import { expectSound, sometimes } from '../support.js';

export const MODELS = [
  'gpt-4.1',
  'o1-mini',
  'claude-sonnet-4-5',
  'claude-sonnet-5-5',
  'gemini-3-flash-preview',
  'mistral-large-latest',
  'deepseek-reasoner',
  'meta.llama3-70b',
  'kimi-k2.5',
  'Qwen/Qwen3.5-9B',
  'a-model-of-our-own',
];

const seldom = (arbitrary) => fc.oneof({ arbitrary: fc.constant(undefined), weight: 3 }, { arbitrary, weight: 1 });
const severities = fc.dictionary(
  fc.constantFrom(...RULES.map(({ name }) => name)),
  fc.constantFrom('off', 'warn', 'error'),
  { maxKeys: 12, size: 'max' },
);

export const repairChoices = {
  namesFormat: fc.boolean(),
  as: seldom(fc.constantFrom('request', 'log', 'training')),
  target: sometimes(...TARGET_NAMES),
  model: seldom(fc.constantFrom(...MODELS)),
  tokenizer: seldom(fc.constantFrom('o200k', 'cl100k', 'approx')),
  strict: fc.boolean(),
  rules: seldom(severities),
  dangling: sometimes('stub', 'drop'),
  orphans: sometimes('demote', 'drop'),
  thinking: seldom(fc.constantFrom('strip', 'strip-all', 'keep')),
};

export const collapseChoices = {
  readOnly: sometimes('read_file', ['read_file', 'search'], '*'),
  dropCalls: fc.boolean(),
  superseded: fc.boolean(),
};

export const optionsFor = ({ name }, { namesFormat, ...chosen }) => ({
  ...chosen,
  from: namesFormat ? name : undefined,
});

export const failing = (findings, { strict }) =>
  findings.filter(({ severity }) => strict || severity === 'error').map(({ rule }) => rule);

/** Whether the user has allowed something that a provider, and so the judge, refuses. */
export const waives = ({ rules = {}, as, thinking }) =>
  Object.values(rules).some((level) => level !== 'error') || (as ?? 'request') !== 'request' || thinking === 'keep';

/** Where the command says that its output no longer shows its format, the next reader is told the format. */
export const rereading = ({ name }, options, { findings }) =>
  findings.some(({ message }) => message.endsWith(`only valid with --from ${name}`))
    ? { ...options, from: name }
    : options;

/** The output passes validation with the same options, unless the command says that it does not. */
export function expectKept(sample, options, outcome, keepsLaterThinking = false) {
  const { output, findings } = outcome;
  if (sample.listIn(output).length > 0 && failing(findings, options).length === 0)
    expect(failing(validate(output, options).findings, options)).toEqual([]);
  expect(JSON.stringify([outcome.edits, findings])).not.toContain('SECRET');
  // The judge reads a session as its client would if it healed nothing.
  if (waives(options) || (sample.isSession && !options.strict)) return;
  // A rule that was raised to an error may have no fix, which the judge knows nothing of.
  const reading = rereading(sample, options, outcome);
  const plain = { ...reading, rules: undefined };
  const isReread = sample.listIn(output).length > 0 && (options.rules || reading !== options);
  const judged = isReread ? { ...outcome, findings: validate(output, plain).findings } : outcome;
  expectSound({ ...sample, model: options.model ?? sample.model }, plain, judged, keepsLaterThinking);
}
