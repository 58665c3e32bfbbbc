/** The questions that are put on the terminal. Esc goes back from any of them, and Ctrl-C throws `Cancelled`. */

import { basename } from 'node:path';
import { createInterface, emitKeypressEvents, type Interface, type Key } from 'node:readline';
import { log } from '@clack/prompts';
import stringWidth from 'string-width';
import { flow } from '../flow.js';
import { paintFor, safe, terminalWidth } from '../terminal.js';
import { clipWords } from '../views/fit.js';

export class Cancelled extends Error {}

/** The answer that Esc gives. */
export const BACK = 'back';

export interface Option {
  id: string;
  /** The key that chooses it at once. */
  key?: string;
  label: string;
  hint?: string;
  /** Text from the log, of which the start is shown under the label. */
  preview?: string;
}

/** How long an Esc waits for the rest of an arrow key's sequence, in milliseconds. */
const ESCAPE_TIMING = { escapeCodeTimeout: 50 };
/** A menu hides the cursor, and has the terminal mark a paste, whose letters must not pass for answers. */
const MENU_MODE = { on: '\x1b[?25l\x1b[?2004h', off: '\x1b[?2004l\x1b[?25h' };
const VISIBLE_OPTIONS = 12;
const PREVIEW_LENGTH = 1000;

/** The prompts draw a guide of three columns down the left. */
export const innerWidth = (): number => Math.max(16, terminalWidth() - 3);

/** Our own sentence, which may hold a name from the log, in rows. */
export const rowsOf = (text: string): string => flow(safe(text), innerWidth()).join('\n');

/** A file's name for a heading: without its folder, if the path would not fit in a row. */
export const shortName = (path: string): string => (stringWidth(path) > innerWidth() - 24 ? basename(path) : path);

export function restoreTerminal(): void {
  process.stdout.write(MENU_MODE.off);
}

/** Returns the id of the option that a key, or the arrows and Enter, chose. `back` says where Esc leads. */
export function choose(message: string, options: readonly Option[], back: string): Promise<string> {
  const { stdin: input, stdout: output } = process;
  const paint = paintFor(1);
  let [cursor, drawn, isPasting] = [0, 0, false];
  const draw = (mark: string, rows: readonly string[]): void => {
    const [title, ...more] = rowsOf(message).split('\n');
    const all = [
      paint.gray('│'),
      `${mark}  ${title}`,
      ...[...more, ...rows].map((row) => `${paint.gray('│')}  ${row}`),
    ];
    output.write(`${drawn > 0 ? `\x1b[${drawn}A\x1b[J` : ''}${all.join('\n')}\n`);
    drawn = all.reduce((count, row) => count + Math.ceil(stringWidth(row) / terminalWidth()), 0);
  };
  const drawMenu = (): void => draw(paint.cyan('◆'), menuRows(options, cursor, back));

  return new Promise((resolve, reject) => {
    const end = (label: string): void => {
      input.off('keypress', onKey).setRawMode(false).pause();
      draw(paint.green('◇'), [paint.dim(clipWords(safe(label), innerWidth()))]);
      restoreTerminal();
    };
    const onKey = (typed: string | undefined, { name, ctrl }: Key): void => {
      if (name === 'paste-start' || name === 'paste-end') isPasting = name === 'paste-start';
      const isEnter = name === 'return' || name === 'enter';
      const chosen = isEnter ? options[cursor] : options.find(({ key }) => key && key === typed?.toLowerCase());
      if (ctrl && (name === 'c' || name === 'd')) {
        end('Stop');
        reject(new Cancelled());
      } else if (isPasting) return;
      else if (chosen || name === 'escape') {
        end(chosen?.label ?? 'Back');
        resolve(chosen?.id ?? BACK);
      } else if (name === 'up' || name === 'down') {
        cursor = (cursor + (name === 'up' ? options.length - 1 : 1)) % options.length;
        drawMenu();
      }
    };
    emitKeypressEvents(input, ESCAPE_TIMING as unknown as Interface);
    input.setRawMode(true).on('keypress', onKey).resume();
    output.write(MENU_MODE.on);
    drawMenu();
  });
}

function menuRows(options: readonly Option[], cursor: number, back: string): string[] {
  const paint = paintFor(1);
  const room = innerWidth() - '> k  '.length;
  const first = Math.max(0, cursor + 1 - VISIBLE_OPTIONS);
  const rows = options.slice(first, first + VISIBLE_OPTIONS).flatMap(({ key = ' ', label, hint, preview }, index) => {
    const name = clipWords(safe(label), room);
    const aside = hint && ` (${safe(hint)})`;
    const fits = aside && stringWidth(name + aside) <= room;
    const row = `${first + index === cursor ? paint.cyan('>') : ' '} ${paint.bold.cyan(key)}  ${name}${fits ? paint.dim(aside) : ''}`;
    const below = preview ?? (fits ? undefined : hint);
    if (!below) return row;
    return [
      row,
      `     ${paint.dim(clipWords(safe(below.slice(0, PREVIEW_LENGTH).replace(/\s+/g, ' ').trim()), room))}`,
    ];
  });
  const more = options.length - first - VISIBLE_OPTIONS;
  const keys = `${more > 0 ? `${more} more below · ` : ''}a key, or arrows and Enter · Esc ${back}`;
  return [...rows, paint.dim(clipWords(keys, innerWidth()))];
}

/**
 * Returns text of any length, or none after Esc. It ends at Ctrl-D alone: if a tab or a blank line ended it, the rest
 * of a paste would answer the questions that follow.
 */
export function readText(message: string): Promise<string> {
  const { stdin: input, stdout: output } = process;
  const reader = createInterface({
    input,
    output,
    prompt: `${paintFor(1).cyan('│')}  `,
    historySize: 0,
    ...ESCAPE_TIMING,
  });
  log.step(rowsOf(message));
  const lines: string[] = [];
  const onKey = (_: unknown, key?: Key): void => {
    if (key?.name === 'escape') lines.length = 0;
    else if (!key?.ctrl || key.name !== 'd') return;
    else if (reader.line) lines.push(reader.line);
    reader.close();
  };
  return new Promise((resolve, reject) => {
    input.prependListener('keypress', onKey);
    reader.on('line', (line) => {
      lines.push(line);
      reader.prompt();
    });
    reader.on('SIGINT', () => {
      reject(new Cancelled());
      reader.close();
    });
    reader.on('close', () => {
      input.off('keypress', onKey);
      output.write('\n');
      resolve(lines.join('\n'));
    });
    reader.prompt();
  });
}
