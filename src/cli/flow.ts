/** Breaks our own sentences into rows. Every command loads it, so it does without the packages that measure text. */

import { homedir } from 'node:os';
import { sep } from 'node:path';

// biome-ignore lint/suspicious/noControlCharactersInRegex: a colour code begins with one, and takes no room.
const COLOUR = /\x1b\[[\d;]*m/g;
/** Nearly all wide characters lie here. To take a narrow one for wide only ends a row early. */
const WIDE = /[\u1100-\u11ff\u2600-\u27bf\u2b00-\ud7ff\uf900-\uffff]/g;
const WORD = /( *)([^ ]+)/g;
/** Like `WORD`, but a command in backticks is one word. */
const PHRASE = /( *)([^ `]*`[^`]+`[^ ]*|[^ ]+)/g;
/** Where a word that is longer than a row may break, best first: after a folder, a list's entry, a part of a name. */
const JOINTS = [/(?<=[^/\\][/\\])/, /(?<=,)/, /(?<=[^-_][-_])/];

export const widthOf = (text: string): number => text.replace(COLOUR, '').replace(WIDE, '..').length;

/**
 * Breaks a line between words. Every row keeps the line's indent, and those after the first get `hang` more spaces.
 * A path that is too long for a row is spelled from `~` and broken after a folder, so that the file's name stays whole.
 */
export function flow(line: string, columns: number, hang = 0): string[] {
  if (widthOf(line) <= columns) return [line];
  const indent = ' '.repeat(line.length - line.trimStart().length + hang);
  const room = columns - indent.length;
  const rows: string[] = [];
  let row = '';
  const add = (space: string, piece: string): void => {
    if (row === '' || widthOf(row + space + piece) <= columns) row += space + piece;
    else {
      rows.push(row);
      row = indent + piece;
    }
  };
  for (const [phrase, before = '', text = ''] of line.matchAll(PHRASE)) {
    if (widthOf(text) <= room) add(before, text);
    else
      for (const [, space = '', word = ''] of phrase.matchAll(WORD))
        for (const [index, piece] of piecesOf(word, room).entries()) add(index === 0 ? space : '', piece);
  }
  return [...rows, row];
}

/** An address stays whole, since a terminal can open it only then. */
function piecesOf(word: string, room: number): string[] {
  if (widthOf(word) <= room || word.includes('://')) return [word];
  return JOINTS.reduce(
    (pieces, joint) => pieces.flatMap((piece) => (widthOf(piece) > room ? piece.split(joint) : piece)),
    [fromHome(word)],
  );
}

function fromHome(word: string): string {
  const home = homedir() + sep;
  const start = word.indexOf(home);
  const opensWord = start !== -1 && widthOf(word.slice(0, start)) === 0;
  return opensWord && process.platform !== 'win32' ? word.replace(home, '~/') : word;
}

/** Lays a shell command out in indented rows that can still be pasted as one. No argument is broken. */
export function flowCommand(command: string, columns: number): string[] {
  const line = `  ${command}`;
  // Windows' shells do not agree on how a command goes on.
  if (widthOf(line) <= columns || process.platform === 'win32') return [line];
  const words = command.match(/(?:'[^']*'|\\.|[^ ])+/g) ?? [];
  const rows = [' '];
  for (const [index, word] of words.entries()) {
    const last = rows.length - 1;
    const row = rows[last] as string;
    if (words[index - 1] === '&&') rows.push(`    ${word}`);
    else if (index === 0 || word === '&&' || widthOf(`${row} ${word} \\`) <= columns) rows[last] = `${row} ${word}`;
    else rows.splice(last, 1, `${row} \\`, `    ${word}`);
  }
  return rows;
}
