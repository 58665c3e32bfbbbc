/** The questions that are put on the terminal. Ctrl-C or Esc at any of them throws `Cancelled`. */
import { createInterface } from 'node:readline';
import { isCancel, log, select } from '@clack/prompts';
import { paintFor, safe, terminalWidth } from '../terminal.js';
import { clip, wrapProse } from '../views/fit.js';

export class Cancelled extends Error {}

export interface Option {
  id: string;
  label: string;
  hint?: string;
}

/** The prompts draw a guide of three columns down the left. */
export const innerWidth = (): number => Math.max(16, terminalWidth() - 3);

/** Our own sentence, which may hold a name from the log, in rows that leave the guide whole. */
export const rowsOf = (text: string): string => wrapProse(safe(text), innerWidth()).join('\n');

export async function choose(message: string, options: readonly Option[]): Promise<string> {
  const chosen = await select({
    message: safe(message),
    options: options.map(({ id, label, hint }) => ({
      value: id,
      label: safe(label),
      hint: hint && clip(safe(hint), 2 * innerWidth() - label.length - 16),
    })),
  });
  if (isCancel(chosen)) throw new Cancelled();
  return chosen;
}

/**
 * Text of any length. The library's own prompt ends at a tab or a blank line, after which the rest of a paste would
 * answer the questions that follow, so this one ends at Ctrl-D alone.
 */
export function readText(message: string): Promise<string> {
  const { stdin: input, stdout: output } = process;
  const reader = createInterface({ input, output, prompt: `${paintFor(1).cyan('│')}  `, historySize: 0 });
  log.step(rowsOf(message));
  const lines: string[] = [];
  const onKey = (_: unknown, key?: { ctrl?: boolean; name?: string }): void => {
    if (!key?.ctrl || key.name !== 'd') return;
    if (reader.line) lines.push(reader.line);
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
