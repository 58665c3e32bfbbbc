// `show` on many conversations and on one long session, beside the last release. BENCH_MB sets the files' size.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { figure, report, times } from './figures/report.mjs';
import { inTurns, scratchFolder, shared } from './measure.mjs';
import { BIN, runInTurns } from './programs.mjs';
import { writeLog } from './scale/data.mjs';
import { buildRelease } from './scale/release.mjs';
import { writeSession } from './session/data.mjs';

const MEGABYTES = Number(process.env.BENCH_MB ?? 60);
const SCREEN_ROWS = 50;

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

shared('corpus');
const folder = scratchFolder();
const release = buildRelease(folder);
const rows = [];
for (const [name, write] of Object.entries({ 'Many conversations': writeLog, 'One session': writeSession })) {
  const file = join(folder, `${write.name}.jsonl`);
  write(file, MEGABYTES * 1e6);
  const shows = [BIN, release.bin].map((bin) => [bin, 'show', file]);
  const [ours, theirs] = runInTurns(3, shows);
  const [first, theirFirst] = await inTurns(
    3,
    shows.map((args) => () => firstScreen(args)),
  );
  rows.push({
    File: name,
    'First screen': figure(first, 's'),
    "The release's": figure(theirFirst, 's'),
    'All rows': figure(ours.seconds, 's'),
    'As fast as the release': times(theirs.seconds / ours.seconds),
    'By processor time': times(theirs.cpuSeconds / ours.cpuSeconds),
  });
}

await report({
  title: 'Showing a large file',
  blocks: [
    `\`show\` draws ${MEGABYTES} MB of real conversations, and as much of one session that is chained from copies of a real
    one, beside release \`${release.commit}\`. The first screen is ${SCREEN_ROWS} rows through a pipe. The figures are medians of
    three runs.`,
    rows,
    'A session is read whole before its first row, since its last record decides which branch is live.',
  ],
});
