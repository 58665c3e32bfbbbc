/** What is said to people, on a terminal or in a CI log. */

import { fstatSync } from 'node:fs';
import { Chalk, type ChalkInstance } from 'chalk';
import type { Position } from '../model/revision.js';
import { standardOutput, writeAll } from '../node/output.js';
import { safe, safeLines } from '../util/escape.js';
import { figure } from '../util/figure.js';
import { flow, flowCommand } from './flow.js';

export { figure, safe };

/** The stream is only touched for a device, because setting it up costs more than a small run. */
export function isTerminal(descriptor: 0 | 1 | 2): boolean {
  try {
    if (process.platform !== 'win32' && !fstatSync(descriptor).isCharacterDevice()) return false;
  } catch {
    return false;
  }
  return Boolean((descriptor === 0 ? process.stdin : descriptor === 1 ? process.stdout : process.stderr).isTTY);
}

export type Paint = ChalkInstance;
export const plain: Paint = new Chalk({ level: 0 });
export const colourful: Paint = new Chalk({ level: 1 });

export function paintFor(descriptor: 1 | 2): Paint {
  const { NO_COLOR, FORCE_COLOR, TERM } = process.env;
  const coloured = !NO_COLOR && (FORCE_COLOR ? FORCE_COLOR !== '0' : TERM !== 'dumb' && isTerminal(descriptor));
  return coloured ? colourful : plain;
}

/** The width of the terminal that a stream goes to, if it goes to one. */
export function columnsOf(descriptor: 1 | 2): number | undefined {
  if (!isTerminal(descriptor)) return undefined;
  return (descriptor === 1 ? process.stdout : process.stderr).columns || Number(process.env.COLUMNS) || 80;
}

export function terminalWidth(): number {
  return columnsOf(1) ?? (Number(process.env.COLUMNS) || 100);
}

/** Writes a sentence to standard error: one line for a program, and on a terminal in rows that fit. */
export function say(text: string): void {
  sayAsItIs(fitted(text, 2));
}

/** Breaks the lines that are too long for the terminal that a stream goes to, if it goes to one. */
export function fitted(text: string, descriptor: 1 | 2): string {
  const columns = columnsOf(descriptor);
  return columns ? text.replace(/.+/g, (line) => flow(line, columns, 2).join('\n')) : text;
}

/** Writes a shell command to standard error, under its heading, so that it can be copied. */
export function sayCommand(heading: string, command: string): void {
  say(heading);
  sayAsItIs(flowCommand(command, columnsOf(2) ?? Number.POSITIVE_INFINITY).join('\n'));
}

export function sayAsItIs(lines: string): void {
  writeAll(2, `${safeLines(lines)}\n`);
}

/** Writes text for people, as opposed to data, to standard output. */
export function print(text: string): void {
  standardOutput.write(safeLines(text));
}

export const counted = (count: number, noun: string, plural = `${noun}s`): string =>
  `${figure(count)} ${count === 1 ? noun : plural}`;

/** Returns `file:line`, which editors and terminals can follow. */
export function placeOf({ file = '', line }: Pick<Position, 'file' | 'line'>): string {
  return line === undefined ? safe(file) : `${safe(file)}:${line}`;
}
