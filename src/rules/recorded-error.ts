import type { Context } from '../model/context.js';
import { Revision } from '../model/revision.js';
import { defineRule, type Rule } from '../model/rule.js';
import type { Part, Transcript } from '../model/transcript.js';
import { overBudget } from './content/over-budget.js';
import { text, user } from './examples.js';
import { adviceFor, rulesRefusing } from './refusals.js';
import { piEntry, piHeader, piReply } from './session.js';
import { runRules } from './validate.js';

/** Clients put the status near the start of the text, or in a field of the body that they quote. */
const STATUS = /^[^{]{0,40}?\b([45]\d\d)\b|"(?:code|status)\\?": ?([45]\d\d)\b/;
const REFUSED = new Set([400, 413, 422]);
const REFUSAL = /invalid_request_error|INVALID_ARGUMENT/;
/** Some providers answer 400 for these too, though the history is not the cause. */
const ACCOUNT = /credit balance|billing|quota|usage limit|extra usage|api.?key|organization has been disabled/i;
/** No error needs more than this to be recognised, and some quote the whole request. */
const READ_LENGTH = 4000;

const failed = {
  ...piReply(),
  stopReason: 'error',
  errorMessage: '400 prompt is too long: 201000 tokens > 200000 maximum',
};
const opening = [piHeader, piEntry('a1', null, user())];

export const recordedError = defineRule({
  name: 'recorded-error',
  severity: { sessions: 'error' },
  summary:
    'The last answer that a session records is an error. If the provider refused the request, it will refuse the next one too, and the finding says what to try. Any other error, such as a rate limit, is a warning. convopack marks a refusal as dealt with once an edit has removed its likely cause: the fault that it names, or else the reasoning, media or length that it complains of.',
  example: {
    broken: [...opening, piEntry('a2', 'a1', failed)],
    mended: [...opening, piEntry('a2', 'a1', piReply(text('High at 06:10.')))],
  },
  check({ revision, transcript: { lastError, format, model }, options }, report) {
    if (!lastError) return;
    const words = lastError.text.slice(0, READ_LENGTH);
    const status = lastError.status ?? (Number(STATUS.exec(words)?.slice(1).find(Boolean)) || undefined);
    const rules = options.rulesFor(format, model).checks.map(({ rule }) => rule);
    const causes = rulesRefusing(words, [...new Set([...rules, overBudget])]);
    const [cause] = causes;
    const advice = cause ? adviceOn(cause) : adviceFor(words);
    const isRefusal = !ACCOUNT.test(words) && (status ? REFUSED.has(status) : Boolean(advice) || REFUSAL.test(words));
    const what = `the session ends on the provider's ${isRefusal ? 'refusal' : 'error'}${status ? ` (${status})` : ''}`;
    const isMended = revision.steps.length > 0 && (!isRefusal || wasCauseRemoved(revision, words, causes, options));
    report({
      field: lastError.path,
      message: isRefusal
        ? `${what}${cause ? `, as for ${cause.name}` : ''}. ${advice ?? 'No rule is known for its wording, which `convopack show` prints.'}`
        : `${what}, which the history does not seem to cause. ${advice ?? 'Try again.'}`,
      warnOnly: !isRefusal,
      confirms: isRefusal ? cause : undefined,
      ...(isMended && { caused: true, fix: lastError.dismiss }),
    });
  },
});

function adviceOn(rule: Rule): string {
  if (rule === overBudget)
    return "`convopack pack --budget N --reserve auto --write`, with N well under the model's window, makes it fit.";
  return rule.advice ?? `\`convopack explain ${rule.name}\` says more.`;
}

/** What a refusal may complain of when no rule can see the fault, and the parts that an edit must then remove. */
const COMPLAINTS: readonly [RegExp, (part: Part) => boolean][] = [
  [/thinking|thought|reasoning|signature|encrypted|\brs_/i, ({ kind }) => kind === 'reasoning'],
  [/image|\bpdf\b|document|\bfile|media|download/i, ({ kind }) => kind === 'media'],
];
const TOO_LARGE = /too (long|large|many tokens)|too_large|maximum (length|size)|\b413\b/i;

/** `causes` are the rules that lead to the refusal's wording. */
function wasCauseRemoved(revision: Revision, words: string, causes: readonly Rule[], options: Context): boolean {
  const { original, transcript } = revision;
  if ((causes.includes(overBudget) || TOO_LARGE.test(words)) && wasShortened(revision, options)) return true;
  if (causes[0] === overBudget) return false;
  // Any error may be the cause of a wording that nothing is known of.
  const isKnown = causes.length > 0 || adviceFor(words) !== undefined;
  const hasCause = (state: Revision): boolean =>
    runRules(state, options, ({ rule, severity }) => {
      return isKnown ? causes.includes(rule) : severity === 'error' && rule.name !== 'recorded-error';
    }).some(({ severity }) => isKnown || severity === 'error');
  if (hasCause(revision)) return false;
  return (
    hasCause(Revision.of(original)) ||
    COMPLAINTS.some(
      ([wording, isMeant]) => wording.test(words) && count(transcript, isMeant) < count(original, isMeant),
    )
  );
}

function count({ messages }: Transcript, isMeant: (part: Part) => boolean): number {
  const parts = messages.flatMap((message) => message.parts);
  return parts.flatMap((part): Part[] => (part.kind === 'result' ? part.content : [part])).filter(isMeant).length;
}

/** A repair gives its rule's name as the reason, and leaves the history about as long as it was. */
function wasShortened({ steps, transcript }: Revision, options: Context): boolean {
  const { checks } = options.rulesFor(transcript.format, transcript.model);
  const repairs = ['stale-reasoning', ...checks.flatMap(({ rule }) => (rule === overBudget ? [] : rule.name))];
  return steps.some(({ reason }) => !repairs.includes(reason));
}
