// `validate` and `pack` on one long Claude Code session, made by chaining copies of a real one.
import { appendFileSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { figure, report, times } from './figures/report.mjs';
import { scratchFolder, shared } from './measure.mjs';
import { BIN, runInTurns } from './programs.mjs';

const SIZE = 100e6;

function writeSession(file) {
  const text = readFileSync(
    shared('corpus/logs/claude-code/claude-code-log/7acd37a8-2745-4b58-a8a9-46164b22ad9e.jsonl'),
    'utf8',
  );
  let leaf = null;
  for (let copy = 0, size = 0; size < SIZE; copy++) {
    const tag = copy.toString(16).padStart(4, '0');
    const renamed = text
      .replace(/(?<="(?:uuid|parentUuid)": ?")[\da-f]{4}/g, tag)
      .replace(/"(msg|toolu)_/g, `"$1_${tag}`)
      .replace(/"parentUuid": ?null/, `"parentUuid":${JSON.stringify(leaf)}`);
    leaf = [...renamed.matchAll(/"uuid": ?"([^"]+)"/g)].at(-1)[1];
    appendFileSync(file, renamed);
    size += Buffer.byteLength(renamed);
  }
}

const file = join(scratchFolder(), 'session.jsonl');
writeSession(file);
const PROGRAMS = {
  'Splitting and parsing': ['bench/scale/peers.mjs', 'parse', file],
  '`validate`': [BIN, 'validate', file],
  '`pack -b 100k`': [BIN, 'pack', '-b', '100k', file],
};
const runs = runInTurns(3, Object.values(PROGRAMS));

await report({
  title: 'One long session',
  blocks: [
    `Copies of a real Claude Code session are chained into one of ${figure(statSync(file).size / 1e6, 'MB')}. The first row
    is a floor: a loop that only splits the file into lines and parses them, and keeps nothing. The figures are medians of three runs.`,
    Object.keys(PROGRAMS).map((name, index) => ({
      Work: name,
      Time: figure(runs[index].seconds, 's'),
      'Against the floor': times(runs[index].seconds / runs[0].seconds),
      'Peak memory': figure(runs[index].megabytes, 'MB'),
    })),
  ],
});
