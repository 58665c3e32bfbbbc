/** Text from a log stays text: it cannot move the cursor, reorder a line or give orders to a CI runner. */

// biome-ignore lint/suspicious/noControlCharactersInRegex: control characters are what it is there to find.
const CONTROL = /[\x00-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028\u2029\u202a-\u202e\u2066-\u2069]/g;
/** GitHub obeys `##[error]` anywhere in a line, as Azure does `##vso[` and TeamCity `##teamcity[`. */
const RUNNER_MARK = /#(?=#(?:vso|teamcity)?\[)/gi;
/** GitHub obeys `::warning::` at the start of a line, even after spaces. */
const RUNNER_LINE = /^([^\S\n]*):(?=:)/gm;
/** Most text has none of the above and no surrogate, which one pass finds sooner than three. */
const SUSPECT = new RegExp(`${CONTROL.source.slice(0, -1)}\\ud800-\\udfff]|##`);

const escaped = (character: string): string =>
  character === '\n' ? '\\n' : `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;

/** Returns `text` as one harmless line. Its escapes are JSON's own, so compact JSON keeps its value. */
export function safe(text: string): string {
  if (!SUSPECT.test(text)) return text;
  return text.toWellFormed().replace(CONTROL, escaped).replace(RUNNER_MARK, escaped);
}

/** Escapes `::` where it opens a line. It takes finished lines, because `::` elsewhere is ordinary text. */
export function safeLines(lines: string): string {
  return lines.includes('::') ? lines.replace(RUNNER_LINE, `$1${escaped(':')}`) : lines;
}

/** Compact JSON for a report. `JSON.stringify` alone leaves raw some characters that a terminal obeys. */
export const safeJson = (value: unknown): string => safe(JSON.stringify(value));
