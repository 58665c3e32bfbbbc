/** Tells from a provider's error which rule a request broke, or what else to try. */

import type { Rule } from '../model/rule.js';

/** How much of a wording must be in what was pasted, and how much of an excerpt must be in the wording. */
const MOST = 0.7;
const NEARLY_ALL = 0.85;

/** Refusals whose cause no rule can see in a history, each with what to try. */
const UNSEEN: readonly [wording: RegExp, advice: string][] = [
  [
    /request too large for.{0,200}(tokens per min|tpm)/,
    "The request is larger than your account may send in a minute. `convopack pack --budget N`, with N below the error's limit, makes it fit.",
  ],
  [
    /(item|previous response|conversation) with id \S+ not found|previous_response_not_found|created under a different (azure )?(openai )?resource/,
    'The request refers to something that the provider has not stored for this account, or no longer has. Send the whole history without `previous_response_id`. `convopack repair --thinking strip-all` drops the reasoning items, and the ids that depend on them.',
  ],
  [
    /(corrupted|invalid) thought.?signature|thought.?signature.{0,30}(not valid|invalid|base64)/,
    'Another model, account or endpoint made a thought signature, or it was altered. `convopack repair --thinking strip-all` drops them all, and gives the calls that need one the value that Google provides.',
  ],
  [
    /(error|timeout|timed out) while downloading|(unable to|failed to|cannot|could not) (download|fetch).{0,30}(file|image|url|content)|disallowed by.{0,30}robots/,
    'The provider could not fetch a link in the history, which has often expired. `convopack show` lists the attachments: send that one as data, or replace it with text.',
  ],
  [
    /file.{0,80}(not found|does not exist|may not exist|has expired|not in an active state)/,
    'The history refers to an uploaded file that has expired or belongs to another account. Upload it again, or replace it with text.',
  ],
  [
    /(not|doesnt) support (the )?(image|vision|multimodal)|image.{0,30}(is not|only) supported|unknown variant image_url|not a multimodal model|support image input/,
    'This model reads no images, and the history holds one. Switch back to a model that does, or remove old results with their images: `convopack pack --clear-results`.',
  ],
  [
    /maximum of \d+ pdf pages|pdf.{0,40}(too (large|many pages)|password)/,
    'The provider cannot take a PDF in the history. `convopack show` lists the attachments: replace that one with a shorter one, or with its text.',
  ],
  [
    /invalid encrypted_(content|index) in (web_)?search_result|invalid encrypted_index/,
    "A web search's result was altered, or another account made it. `convopack convert --to anthropic --target portable` turns server tools into text.",
  ],
  [
    /string too long.{0,40}maximum length \d{6,}/,
    'One text or result is longer than the provider takes in a field. `convopack pack --budget N` cuts long results.',
  ],
];

/** Returns the rules that lead to an error, the likeliest first. Several rules can lead to one answer. */
export function rulesRefusing(query: string, rules: readonly Rule[]): Rule[] {
  const text = unescaped(query);
  const whole = phrasesOf(text);
  // An excerpt may lie in a JSON body, or after a label. Short pieces of those say nothing.
  const pieces = text.split(/"|: /).map(phrasesOf);
  const excerpts = [whole, ...pieces.filter(({ length }) => length > 2)];
  const pasted = new Set(whole);
  const plain = plainWording(text);
  const scored = rules.map((rule) => {
    const wordings = [...Object.values(rule.refusals ?? {}), ...(rule.alsoKnownAs ?? [])];
    const isRecognized = rule.recognizedBy?.some((pattern) => pattern.test(plain)) ?? false;
    return {
      rule,
      isRecognized,
      score: Math.max(0, ...wordings.map((wording) => likeness(wording, pasted, excerpts))),
    };
  });
  if (!scored.some(({ isRecognized }) => isRecognized) && adviceFor(query)) return [];
  const best = Math.max(...scored.map(({ score }) => score));
  return scored
    .filter(({ isRecognized, score }) => isRecognized || (score > 0 && score >= best * 0.8))
    .sort(
      (a, b) =>
        Number(b.isRecognized) - Number(a.isRecognized) ||
        b.score - a.score ||
        Number(isUsualCause(b.rule)) - Number(isUsualCause(a.rule)),
    )
    .map(({ rule }) => rule);
}

/** What to try for a refusal whose cause is not in the history, or cannot be seen in it. */
export function adviceFor(query: string): string | undefined {
  const plain = plainWording(unescaped(query));
  return UNSEEN.find(([pattern]) => pattern.test(plain))?.[1];
}

/** Clients differ in case and quotation marks, and terminals wrap lines. */
function plainWording(text: string): string {
  return text
    .toLowerCase()
    .replace(/['"`‘’“”]|&(quot|#39|#x27);/g, '')
    .replace(/[\s│]+/g, ' ');
}

const USUAL_CAUSES = new Set<string>(['dangling-call', 'orphan-result', 'assistant-last']);
const isUsualCause = ({ name }: Rule): boolean => USUAL_CAUSES.has(name);

/** Grows with the phrases shared, and with their share of the wording. Zero unless the two are alike. */
function likeness(wording: string, pasted: ReadonlySet<string>, excerpts: readonly string[][]): number {
  const phrases = phrasesOf(wording);
  const shared = phrases.filter((phrase) => pasted.has(phrase)).length;
  if (shared === 0) return 0;
  const isQuoted = (excerpt: string[]): boolean =>
    excerpt.length > 1 && excerpt.filter((phrase) => phrases.includes(phrase)).length >= excerpt.length * NEARLY_ALL;
  return shared >= phrases.length * MOST || excerpts.some(isQuoted) ? shared * (shared / phrases.length) : 0;
}

/** Gateways nest one JSON body in another, so an escape may have any number of backslashes. */
function unescaped(text: string): string {
  return text.replace(/\\+(?:u([\da-f]{4})|[nrt])?/gi, (_, code?: string) =>
    code ? String.fromCharCode(Number.parseInt(code, 16)) : ' ',
  );
}

/** Pairs of neighbouring words, so that quoting makes no difference. No pair spans an id, a number or `…`. */
function phrasesOf(text: string): string[] {
  const stretches = text
    .toLowerCase()
    .replaceAll('preceeding', 'preceding')
    .replace(/[\w\u2026]+/g, (word) => (/[\d\u2026]/.test(word) ? '…' : word))
    .split('…');
  return stretches.flatMap((stretch) => {
    const words = stretch.match(/[a-z]+/g) ?? [];
    return words.slice(1).map((word, index) => `${words[index]} ${word}`);
  });
}
