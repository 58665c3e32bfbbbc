// How a benchmark states its results. `npm run bench` puts them on docs/figures.md.

const digits = (value, places) =>
  value.toLocaleString('en', { minimumFractionDigits: places, maximumFractionDigits: places });

/** A whole number, with commas. */
export const whole = (value) => digits(value, 0);

/** A measured value, with no more digits than it can bear: 0.42, 4.2, 42 or 4,200. */
export function figure(value, unit = '') {
  if (!Number.isFinite(value)) throw new Error(`a benchmark measured ${value}`);
  return `${digits(value, value < 2 ? 2 : value < 20 ? 1 : 0)}${unit && ` ${unit}`}`;
}

export const times = (ratio) => `${figure(ratio)}×`;

export const percent = (part, all = 1) => `${digits((100 * part) / all, 1)}%`;

const isFigure = (cell) => /^([+-]?\d|$)/.test(cell);

function tableOf(rows) {
  const heads = [...new Set(rows.flatMap(Object.keys))];
  const columns = heads.map((head, index) => {
    const cells = rows.map(({ [head]: cell = '' }) => (Number.isInteger(cell) ? whole(cell) : String(cell)));
    const width = Math.max(3, ...[head, ...cells].map((cell) => cell.length));
    const isRight = index > 0 && cells.every(isFigure);
    const pad = (cell) => (isRight ? cell.padStart(width) : cell.padEnd(width));
    return [pad(head), '-'.repeat(width - 1) + (isRight ? ':' : '-'), ...cells.map(pad)];
  });
  return columns[0].map((_, line) => `| ${columns.map((column) => column[line]).join(' | ')} |`).join('\n');
}

/**
 * Prints a benchmark's section, and hands it to the runner. Each block is a paragraph, or a table as a list of rows
 * whose keys are the column heads. `timed: false` says that other work on the machine cannot change the figures.
 */
export async function report({ title, blocks, timed = true }) {
  const body = blocks.map((block) => (Array.isArray(block) ? tableOf(block) : block.trim().replace(/\s+/g, ' ')));
  const text = [`## ${title}`, ...body].join('\n\n');
  console.log(text);
  const hole = /\b(NaN|undefined|Infinity)\b/.exec(text);
  if (hole) throw new Error(`the section holds ${hole[0]} where a figure belongs`);
  if (process.send) await new Promise((resolve) => process.send({ text, timed }, resolve));
}
