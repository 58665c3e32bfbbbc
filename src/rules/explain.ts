/** Finds a rule by its name, or by what a provider answered. */
import { RULES } from './index.js';
import type { Rule } from './rule.js';

const MIN_LIKENESS = 0.7;

/** The likeliest first. Several rules can lead to one answer. */
export function rulesMatching(query: string): Rule[] {
  const named = RULES.find(({ name }) => name === query.trim().toLowerCase());
  if (named) return [named];
  const pasted = new Set(phrasesOf(query));
  const scored = RULES.map((rule) => {
    const wordings = [...Object.values(rule.refusals ?? {}), ...(rule.alsoKnownAs ?? [])];
    return { rule, score: Math.max(0, ...wordings.map((wording) => likeness(wording, pasted))) };
  });
  const best = Math.max(...scored.map(({ score }) => score));
  return scored
    .filter(({ score }) => score > 0 && score >= best * 0.8)
    .sort((a, b) => b.score - a.score || Number(isUsualCause(b.rule)) - Number(isUsualCause(a.rule)))
    .map(({ rule }) => rule);
}

export function rulesNamedLike(query: string): Rule[] {
  const words = query
    .toLowerCase()
    .split(/[^a-z]+/)
    .filter((word) => word.length > 3);
  return words.length > 4 ? [] : RULES.filter(({ name }) => words.some((word) => name.includes(word)));
}

const isUsualCause = ({ name }: Rule): boolean => name === 'dangling-call' || name === 'orphan-result';

/** How many phrases the two share, if that is most of the wording or most of what was pasted. */
function likeness(wording: string, pasted: ReadonlySet<string>): number {
  const phrases = wording.split('…').flatMap(phrasesOf);
  const shared = phrases.filter((phrase) => pasted.has(phrase)).length;
  const enough = shared >= phrases.length * MIN_LIKENESS || (shared >= 2 && shared >= pasted.size * MIN_LIKENESS);
  return enough ? shared * (shared / phrases.length) : 0;
}

/** Pairs of neighbouring words, so that quoting, escaping and ids make no difference. */
function phrasesOf(text: string): string[] {
  const words =
    text
      .toLowerCase()
      .replaceAll('preceeding', 'preceding')
      .replace(/\\[nt]/g, ' ')
      .match(/[a-z]+/g) ?? [];
  return words.slice(1).map((word, index) => `${words[index]} ${word}`);
}
