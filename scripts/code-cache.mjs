// Runs the usual commands on small logs, and saves the code that V8 compiled, for bin/convopack.js to start from.
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import Module from 'node:module';

process.env.CONVOPACK_BUILDS_CACHE = '1';
const { filename, cacheFile, compile } = (await import('../bin/convopack.js')).default;

const RUNS = [
  ['pack', '--budget', '70', 'fixtures/layouts/messages.jsonl'],
  ['pack', '--budget', '150', 'fixtures/formats/anthropic.jsonl'],
  ['validate', 'fixtures/formats/openai-chat.jsonl'],
];

const wrapped = Buffer.from(Module.wrap(readFileSync(filename, 'latin1')), 'latin1');
const { script, run } = compile(wrapped);
for (const args of RUNS) {
  process.argv.splice(2, Number.POSITIVE_INFINITY, ...args);
  run();
  await once(process, 'beforeExit');
}
writeFileSync(cacheFile, Buffer.concat([wrapped, script.createCachedData()]));
