// Histories with model-labelled facts, each with its budget.
import { readFileSync } from 'node:fs';
import { pathToFileURL } from 'node:url';
import { convert, stats } from '../../dist/index.js';
import { recordsOf, shared } from '../measure.mjs';

const { isKept, textOf } = await import(pathToFileURL(shared('facts/score.mjs')));
const from = 'openai-chat';

export const labelled = JSON.parse(readFileSync(shared('facts/facts.json'), 'utf8')).map(
  ({ file, row, cut, facts }) => {
    const records = recordsOf(shared(`corpus/${file}`));
    const isCoding = row === undefined;
    const messages = isCoding ? convert(records, { to: from }).output.messages : records[row].traj.slice(0, cut);
    const system = stats(
      messages.filter(({ role }) => role === 'system'),
      { from },
    ).tokens;
    const room = isCoding ? 8000 : Math.floor((stats(messages, { from }).tokens - system) / 3);
    return { isCoding, messages, facts, budget: system + room };
  },
);

export function factsKept(facts, messages) {
  const text = textOf(messages);
  return facts.filter((fact) => isKept(fact, text)).length;
}
