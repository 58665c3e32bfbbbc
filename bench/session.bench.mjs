// `validate` and `pack` on one long Claude Code session, made by chaining copies of a real one.
import { statSync } from 'node:fs';
import { join } from 'node:path';
import { figure, report, times } from './figures/report.mjs';
import { scratchFolder } from './measure.mjs';
import { BIN, runInTurns } from './programs.mjs';
import { writeSession } from './session/data.mjs';

const SIZE = 100e6;

const file = join(scratchFolder(), 'session.jsonl');
writeSession(file, SIZE);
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
