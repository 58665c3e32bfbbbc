// Draws docs/screenshot.svg from what the built CLI really prints on a terminal. It needs util-linux's `script`.
import { spawnSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';

process.chdir(fileURLToPath(new URL('..', import.meta.url)));

const COMMANDS = ['validate fixtures/broken.jsonl', 'show --faults fixtures/broken.jsonl', 'stats fixtures/trip.jsonl'];
const COLUMNS = 110;
const CELL = { width: 7.8, height: 17 };
const MARGIN = 16;
const INK = '#d8dee9';
const COLOURS = { 31: '#f07178', 32: '#a3d977', 33: '#ebcb8b', 34: '#82aaff', 35: '#c792ea', 36: '#7fdbca', 39: INK };
const ESCAPE = '\u001b[';

function run(command) {
  const line = `stty cols ${COLUMNS}; '${process.execPath}' bin/convopack.js ${command}`;
  const { stdout, error } = spawnSync('script', ['--quiet', '--command', line, '/dev/null'], {
    env: { PATH: process.env.PATH, TERM: 'xterm' },
    encoding: 'utf8',
  });
  if (error) throw error;
  return `${ESCAPE}32m$${ESCAPE}39m ${ESCAPE}1mconvopack ${command}${ESCAPE}22m\n${stdout.replaceAll('\r', '')}`;
}

/** Rows of runs, each of one style, wrapped as a terminal wraps them. */
function rowsOf(output) {
  const style = { fill: INK, bold: false, dim: false };
  const rows = [[]];
  let column = 0;
  for (const [index, piece] of output.split(ESCAPE).entries()) {
    const code = index === 0 ? '' : piece.slice(0, piece.indexOf('m'));
    if (code in COLOURS) style.fill = COLOURS[code];
    if (['1', '2', '22'].includes(code)) Object.assign(style, { bold: code === '1', dim: code === '2' });
    let current;
    for (const character of index === 0 ? piece : piece.slice(code.length + 1)) {
      if (character === '\n' || column === COLUMNS) {
        rows.push([]);
        [column, current] = [0, undefined];
      }
      if (character === '\n') continue;
      if (!current) {
        current = { ...style, column, text: '' };
        rows.at(-1).push(current);
      }
      current.text += character;
      column++;
    }
  }
  return rows;
}

/** Each run is pinned to its columns, so that any monospaced font lines up. */
function draw({ fill, bold, dim, column, text }, row) {
  const place = `x="${(MARGIN + column * CELL.width).toFixed(1)}" y="${MARGIN + (row + 0.8) * CELL.height}"`;
  const look = `fill="${fill}"${bold ? ' font-weight="bold"' : ''}${dim ? ' opacity=".6"' : ''}`;
  // Chromium collapses ordinary spaces in an SVG, even where the root asks to keep them.
  const escaped = text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll(' ', '\u00a0');
  return `<text ${place} textLength="${([...text].length * CELL.width).toFixed(1)}" ${look}>${escaped}</text>`;
}

const rows = rowsOf(COMMANDS.map(run).join('\n').trimEnd());
const size = `width="${Math.ceil(COLUMNS * CELL.width) + 2 * MARGIN}" height="${rows.length * CELL.height + 2 * MARGIN}"`;
writeFileSync(
  'docs/screenshot.svg',
  [
    `<svg xmlns="http://www.w3.org/2000/svg" ${size} font-family="Menlo, Consolas, 'DejaVu Sans Mono', monospace" font-size="13">`,
    '<title>convopack validate, show and stats in a terminal</title>',
    `<rect ${size} rx="8" fill="#1c212b"/>`,
    ...rows.flatMap((runs, row) => runs.filter(({ text }) => text.trim()).map((each) => draw(each, row))),
    '</svg>\n',
  ].join('\n'),
);
