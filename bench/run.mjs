// Runs every bench/*.bench.mjs, or those named on the command line, each in a process of its own, and puts what each
// reports on docs/figures.md. A variable whose name starts with BENCH_ changes a benchmark's size, for a trial.
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { availableParallelism, cpus, totalmem } from 'node:os';
import { watchLoad } from './figures/load.mjs';
import { withSection } from './figures/page.mjs';

const PAGE = new URL('../docs/figures.md', import.meta.url);
const MOST_CORES_FOR_OTHERS = 0.2;
const MACHINE = [
  `Node ${process.versions.node}`,
  `${availableParallelism()} cores of ${cpus()[0]?.model.trim()}`,
  `${Math.round(totalmem() / 2 ** 30)} GiB`,
].join(', ');

async function run(name) {
  const [start, load] = [performance.now(), watchLoad()];
  const child = fork(new URL(`${name}.bench.mjs`, import.meta.url), { execArgv: ['--expose-gc'] });
  let section;
  child.on('message', (message) => {
    section = message;
  });
  const [status] = await once(child, 'close');
  return { section, failed: status !== 0, load: load(), seconds: (performance.now() - start) / 1000 };
}

function reasonToWithhold({ section, failed, load }) {
  const setting = Object.keys(process.env).find((name) => name.startsWith('BENCH_'));
  if (failed) return 'the benchmark failed';
  if (!section) return 'the benchmark reported nothing';
  if (setting) return `${setting} is set`;
  if (section.timed && load > MOST_CORES_FOR_OTHERS) return `other programs kept ${load.toFixed(2)} cores busy`;
}

const all = readdirSync(new URL('.', import.meta.url)).flatMap((file) => /^.+(?=\.bench\.mjs$)/.exec(file) ?? []);
const wanted = process.argv.length > 2 ? process.argv.slice(2) : all;
const unknown = wanted.find((name) => !all.includes(name));
if (unknown) {
  console.error(`There is no benchmark "${unknown}". Choose from: ${all.join(', ')}.`);
  process.exit(2);
}

console.log(MACHINE);
for (const name of wanted) {
  console.log(`\n# ${name}\n`);
  const result = await run(name);
  const reason = reasonToWithhold(result);
  if (result.failed) process.exitCode = 1;
  if (!reason) {
    const text = `${result.section.text}\n\nMeasured by \`npm run bench -- ${name}\` on ${MACHINE}.`;
    writeFileSync(PAGE, withSection(readFileSync(PAGE, 'utf8'), name, text));
  }
  const outcome = reason ? `not written, because ${reason}` : 'written to docs/figures.md';
  console.log(`\n${name} took ${result.seconds.toFixed(0)} s: ${outcome}.`);
}
