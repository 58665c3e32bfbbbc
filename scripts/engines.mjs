// Runs the recipes of docs/guides/large-inputs.md under GNU parallel and Spark, and compares their bytes with those of one process.
// Both must be on the PATH: Debian has `parallel`, and conda-forge has `pyspark`, which needs Java.
import { execFileSync } from 'node:child_process';
import { mkdtempSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { fileURLToPath } from 'node:url';

const inProject = (path) => fileURLToPath(new URL(`../${path}`, import.meta.url));
const folder = mkdtempSync(join(tmpdir(), 'convopack-engines-'));
process.on('exit', () => rmSync(folder, { recursive: true }));

const env = {
  ...process.env,
  PATH: folder + delimiter + process.env.PATH,
  PARALLEL_HOME: folder,
  SPARK_LOCAL_IP: '127.0.0.1',
  SPARK_LOCAL_HOSTNAME: 'localhost',
  SPARK_CONF_DIR: folder,
};
const shell = (script) => execFileSync('bash', ['-c', script], { cwd: folder, env, stdio: 'pipe' });
const read = (...path) => readFileSync(join(folder, ...path));

/** The page's own code block, so that what it shows is what is run. */
function recipe(language, word) {
  const blocks = readFileSync(inProject('docs/guides/large-inputs.md'), 'utf8').matchAll(
    new RegExp(`\`\`\`${language}\n(.*?)\`\`\``, 'gs'),
  );
  return Array.from(blocks, ([, code]) => code).find((code) => code.includes(word));
}

/** 25 MB, each line its own, with faults, several formats and scripts, and now and then a torn line. */
function log() {
  const lines = readFileSync(inProject('fixtures/layouts/conversations.jsonl'), 'utf8').split(/(?<=\n)/);
  const exchange = (index) =>
    `{"role":"user","content":"Trip ${index}\u2028"},{"role":"assistant","content":"${'Zürich 東京 '.repeat(600 + (index % 600))}"},`;
  return Array.from({ length: 1800 }, (_, index) => {
    const line = lines[index % lines.length].replace('{"role":"user"', (first) => exchange(index) + first);
    return index % 250 === 0 ? `${line.slice(0, 30)}\n${line}` : line;
  }).join('');
}

const ENGINES = {
  parallel() {
    shell(recipe('bash', '--pipepart'));
    return read('packed.jsonl');
  },
  spark() {
    writeFileSync(join(folder, 'pack.py'), recipe('python', '.pipe('));
    const local = {
      master: 'local[2]',
      'ui.enabled': false,
      'driver.host': '127.0.0.1',
      'driver.bindAddress': '127.0.0.1',
      'log.level': 'WARN',
    };
    writeFileSync(
      join(folder, 'spark-defaults.conf'),
      Object.entries(local)
        .map(([key, value]) => `spark.${key} ${value}\n`)
        .join(''),
    );
    shell('spark-submit pack.py');
    const parts = readdirSync(join(folder, 'packed')).filter((name) => name.startsWith('part-'));
    if (parts.length < 2) throw new Error('Spark made no shards');
    return Buffer.concat(parts.sort().map((name) => read('packed', name)));
  },
};

symlinkSync(inProject('bin/convopack.js'), join(folder, 'convopack'));
writeFileSync(join(folder, 'logs.jsonl'), log());
shell('convopack pack -b 2k -o whole.jsonl logs.jsonl');
const whole = read('whole.jsonl');

const wanted = process.argv.slice(2);
for (const [name, pack] of Object.entries(ENGINES)) {
  if (wanted.length > 0 && !wanted.includes(name)) continue;
  try {
    if (!pack().equals(whole)) throw new Error('its output differs from that of one process');
    console.log(`${name}: the same ${whole.length} bytes as one process`);
  } catch (error) {
    console.error(`${name}: ${error.message}`);
    process.exitCode = 1;
  }
}
