import { existsSync, readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';

/** A path in the public data beside the project. */
export const shared = (path = '') => fileURLToPath(new URL(`../../shared/${path}`, import.meta.url));

/** For `describe.skipIf`, so that tests on public data skip visibly where it is absent. */
export const noSharedData = !existsSync(shared('corpus'));

const linesOf = (file) =>
  readFileSync(file, 'utf8')
    .split('\n')
    .filter((line) => line.trim());

export const recordsOf = (file) => linesOf(file).map((line) => JSON.parse(line));

/** The rows of an index beside a corpus file, as objects. */
export function indexOf(file) {
  const [header, ...rows] = linesOf(file.replace(/\.jsonl$/, '.index.tsv')).map((line) => line.split('\t'));
  return rows.map((row) => Object.fromEntries(header.map((name, column) => [name, row[column]])));
}
