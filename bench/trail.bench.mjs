// Verifying a trail of a million events: its memory, and its time beside that of only parsing the lines with ndjson.
import { appendFileSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { createCollapser } from '../dist/index.js';
import { figure, report, times, whole } from './figures/report.mjs';
import { scratchFolder, withVersion } from './measure.mjs';
import { BIN, runInTurns } from './programs.mjs';

const EVENTS = Number(process.env.BENCH_EVENTS ?? 1_000_000);
const PARSE = "fs.createReadStream(process.argv[1]).pipe(require('ndjson').parse()).resume()";

/** Every call has its own arguments, and so its own execution, which is what the check has to remember. */
async function writeTrail(file, callsPerRun) {
  const lines = [];
  let events = 0;
  const flush = () => appendFileSync(file, lines.splice(0).join(''));
  const write = (line) => {
    events++;
    if (lines.push(line) === 10_000) flush();
  };
  for (let id = 0; events < EVENTS; ) {
    const collapser = createCollapser({ tools: { read: { readOnly: true, ttl: '1m' } }, trail: { write } });
    const tools = collapser.wrapTools({ read: async (input) => input, write: async (input) => input });
    for (let calls = 0; calls < callsPerRun && events < EVENTS; calls++, id++) {
      const user = `user-${id % 5000}`;
      await tools[id % 10 === 0 ? 'write' : 'read']({ id }, { scope: user, principal: user, callId: `call_${id}` });
    }
    await collapser.close();
  }
  flush();
}

const file = join(scratchFolder(), 'trail.ndjson');
const rows = [];
for (const [name, callsPerRun] of Object.entries({ 'One run': EVENTS, 'A run for every five calls': 5 })) {
  await writeTrail(file, callsPerRun);
  const [ours, floor] = runInTurns(1, [
    [BIN, 'audit', '--verify', '--strict', file],
    ['-e', PARSE, file],
  ]);
  rows.push({
    Trail: name,
    File: figure(statSync(file).size / 1e6, 'MB'),
    'Processor time': figure(ours.cpuSeconds, 's'),
    'Against the floor': times(ours.cpuSeconds / floor.cpuSeconds),
    'Peak memory': figure(ours.megabytes, 'MB'),
  });
  rmSync(file);
}

await report({
  title: 'Verifying a trail',
  blocks: [
    `\`audit --verify\` checks a trail of ${whole(EVENTS)} events once, in which no two calls are alike. The floor only
    parses the same lines, with ${withVersion('ndjson')}.`,
    rows,
  ],
});
