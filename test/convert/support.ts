import { readdirSync, readFileSync } from 'node:fs';
import { fixture } from '../cli.js';

/** Requests that are hard to hand over, by format. */
export const FIXTURES = Object.fromEntries(
  readdirSync(fixture('convert')).map((name) => [
    name.replace('.json', ''),
    JSON.parse(readFileSync(fixture(`convert/${name}`), 'utf8')),
  ]),
);

export const TARGETS = {
  'openai-chat': 'openai',
  'openai-responses': 'openai',
  anthropic: 'anthropic',
  gemini: 'gemini',
  bedrock: 'bedrock',
  'ai-sdk': undefined,
  langchain: undefined,
  sharegpt: undefined,
  blocks: undefined,
};

export const FORMATS = Object.keys(TARGETS);

export const reasonsOf = ({ edits }) => edits.map(({ reason }) => reason);
export const errorsOf = ({ findings }) => findings.filter(({ severity }) => severity === 'error');

function parsed(text) {
  try {
    return /^[[{]/.test(text) ? JSON.parse(text) : undefined;
  } catch {
    return undefined;
  }
}

/** Every string and number in a value, those in JSON text included. */
export function leavesOf(value) {
  if (typeof value === 'string') return [value, ...leavesOf(parsed(value))];
  if (typeof value === 'number') return [String(value)];
  return value && typeof value === 'object' ? Object.values(value).flatMap(leavesOf) : [];
}

export const textOf = (value) => leavesOf(value).join('\n');
