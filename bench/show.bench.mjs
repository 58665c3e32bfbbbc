// `show` on many conversations and on one long session. BENCH_MB makes the files smaller, and BENCH_OTHER names the
// bin/convopack.js of another build to run beside this one.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { figure, report, times } from './figures/report.mjs';
import { inTurns, scratchFolder } from './measure.mjs';
import { BIN, runInTurns } from './programs.mjs';
import { writeLog } from './scale/data.mjs';
import { writeSession } from './session/data.mjs';

const MEGABYTES = Number(process.env.BENCH_MB ?? 100);
const SCREEN_ROWS = 50;
const SPLIT_AND_PARSE = `for (const line of require('fs').readFileSync(process.argv[1], 'utf8').split('\\n')) if (line) JSON.parse(line)`;
const BUILDS = { '`show`': BIN, ...(process.env.BENCH_OTHER && { 'The other build': process.env.BENCH_OTHER }) };

/** The seconds until a screen of rows has come through a pipe, as it would to a pager. */
async function firstScreen(args) {
  const start = performance.now();
  const child = spawn(process.execPath, args, { stdio: ['ignore', 'pipe', 'inherit'] });
  const exit = once(child, 'exit');
  let rows = 0;
  for await (const text of child.stdout.setEncoding('utf8')) {
    rows += text.split('\n').length - 1;
    if (rows >= SCREEN_ROWS) break;
  }
  const seconds = (performance.now() - start) / 1000;
  await exit;
  if (rows < SCREEN_ROWS) throw new Error(`${args.join(' ')} printed only ${rows} rows`);
  return seconds;
}

const folder = scratchFolder();
const rows = [];
for (const [name, write] of Object.entries({ 'Many conversations': writeLog, 'One session': writeSession })) {
  const file = join(folder, `${write.name}.jsonl`);
  write(file, MEGABYTES * 1e6);
  const shows = Object.values(BUILDS).map((bin) => [bin, 'show', file]);
  const [floor, ...runs] = runInTurns(3, [['-e', SPLIT_AND_PARSE, file], ...shows]);
  const firsts = await inTurns(
    3,
    shows.map((args) => () => firstScreen(args)),
  );
  for (const [index, build] of Object.keys(BUILDS).entries()) {
    rows.push({
      File: name,
      Program: build,
      'First screen': figure(firsts[index], 's'),
      'All rows': figure(runs[index].seconds, 's'),
      'Against the floor': times(runs[index].seconds / floor.seconds),
      'Processor time': figure(runs[index].cpuSeconds, 's'),
    });
  }
}

await report({
  title: 'Showing a large file',
  blocks: [
    `Each file has ${MEGABYTES} MB, made of real conversations or of chained copies of a real Claude Code session. The first
    screen is ${SCREEN_ROWS} rows through a pipe. The floor is a script that reads the file and parses each line. The figures
    are medians of three runs.`,
    rows,
    'A session is read whole before its first row, since its last record decides which branch is live.',
  ],
});
