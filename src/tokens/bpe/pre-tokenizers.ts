/**
 * The pre-tokenizers, as state machines that cut text where each encoding's regular expression would. No token spans
 * two pre-tokens. Where an expression looks ahead or backtracks, the machine cuts on trial and may undo the cut later.
 */

/** `caseless` is a letter of a script with no case; `blank` is white space other than CR and LF. */
export type Kind = 'upper' | 'lower' | 'caseless' | 'mark' | 'digit' | 'newline' | 'blank' | 'symbol' | 'end';

/** What the current pre-token holds so far. */
export interface State {
  run:
    | 'closed'
    | 'upper'
    | 'lower'
    | 'caseless'
    | 'upper after caseless'
    | 'digit'
    | 'two digits'
    | 'symbol'
    | 'symbols'
    | 'symbols and line ends'
    | 'newline'
    | 'space'
    | 'blank';
  /** The start of what may be a contraction. */
  contraction?: "'" | "'l" | "'r or 'v";
  /** In a run of blanks, the cuts on trial: one after the last line end, one before the last blank. */
  afterNewline?: boolean;
  afterBlank?: boolean;
}

/** On reading a character: undo this many of the latest cuts, then perhaps cut before it. */
interface Transition {
  state: State;
  undo?: number;
  cut?: boolean;
}

export type Grammar = (state: State, kind: Kind, character: string) => Transition;

export const START: State = { run: 'closed' };

const isLetter = (kind: Kind) => kind === 'upper' || kind === 'lower' || kind === 'caseless';
const extend = (run: State['run']): Transition => ({ state: { run } });

function open(kind: Kind, character: string): Transition {
  const run = kind === 'end' ? 'closed' : kind === 'mark' ? 'caseless' : character === ' ' ? 'space' : kind;
  return { state: { run }, cut: true };
}

function afterBlank(state: State, kind: Kind, character: string): Transition | undefined {
  const undo = state.afterBlank ? 1 : 0;
  if (kind === 'newline') return { ...extend('newline'), undo: undo + (state.afterNewline ? 1 : 0) };
  if (kind === 'symbol' && state.run === 'space') return extend('symbols');
  if (kind !== 'blank' && kind !== 'end') return undefined;
  const { run } = open(kind, character).state;
  return { state: { run, afterNewline: state.afterNewline, afterBlank: true }, undo, cut: true };
}

/** What the encodings agree on: digits in threes, symbols with their line ends, white space, a word's one prefix. */
function common(state: State, kind: Kind, character: string): Transition {
  const { run } = state;
  const opened = open(kind, character);
  const isBlank = run === 'space' || run === 'blank';
  if ((isBlank || run === 'symbol') && (isLetter(kind) || kind === 'mark')) return { state: opened.state };
  if (isBlank) return afterBlank(state, kind, character) ?? opened;
  if (kind === 'digit' && run === 'digit') return extend('two digits');
  if (kind === 'digit' && run === 'two digits') return extend('closed');
  if ((kind === 'symbol' || kind === 'mark') && (run === 'symbol' || run === 'symbols')) return extend('symbols');
  if (kind === 'newline' && run.startsWith('symbol')) return extend('symbols and line ends');
  if (kind === 'newline' && run === 'newline') return extend('newline');
  if (kind === 'blank' && run === 'newline') return { ...opened, state: { ...opened.state, afterNewline: true } };
  return opened;
}

function endsContraction({ contraction }: State, character: string): boolean {
  return contraction !== undefined && { "'": /[stmd]/i, "'l": /l/i, "'r or 'v": /e/i }[contraction].test(character);
}

/** Notes in the step's state how much of a contraction has been read. */
function following(step: Transition, { contraction }: State, character: string, mayBegin: boolean): Transition {
  const noted = (contraction: State['contraction']) => ({ ...step, state: { ...step.state, contraction } });
  if (character === "'" && mayBegin) return noted("'");
  if (contraction === "'" && /[lrv]/i.test(character)) return noted(/l/i.test(character) ? "'l" : "'r or 'v");
  return step;
}

/** A word is upper case, then lower case. Caseless letters and marks pass for either, and a word ends on one if it can. */
function inCasedWord({ run }: State, kind: Kind): Transition | undefined {
  const undo = run === 'upper after caseless' ? 1 : 0;
  if (kind === 'lower') return { ...extend('lower'), undo };
  if (kind === 'caseless' || kind === 'mark') return { ...extend(run === 'lower' ? run : 'caseless'), undo };
  if (kind !== 'upper' || run === 'lower') return undefined;
  return run === 'caseless' ? { ...extend('upper after caseless'), cut: true } : extend(run);
}

const isInWord = ({ run }: State) => /upper|lower|caseless/.test(run);

/** A contraction belongs to the word before it. */
export const o200k: Grammar = (state, kind, character) => {
  if (endsContraction(state, character)) return { ...extend('closed'), undo: 1 };
  if (character === '/' && state.run === 'symbols and line ends') return { state };
  const step = (isInWord(state) && inCasedWord(state, kind)) || common(state, kind, character);
  return following(step, state, character, isInWord(state));
};

/** A word is any letters, a mark is a symbol, and a contraction is a pre-token of its own. */
export const cl100k: Grammar = (state, kind, character) => {
  if (endsContraction(state, character)) return extend('closed');
  const step =
    isInWord(state) && isLetter(kind) ? extend('lower') : common(state, kind === 'mark' ? 'symbol' : kind, character);
  return following(step, state, character, step.cut === true);
};
