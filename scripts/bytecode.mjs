// Does a few small runs, then saves the bytecode of all that they ran, for bin/convopack.js to start from.
import { writeFileSync } from 'node:fs';
import { setImmediate } from 'node:timers/promises';

const pack = (name) => process.argv.splice(2, 4, 'pack', '--budget', '70', `fixtures/layouts/${name}.jsonl`);
const finished = () => new Promise((resolve) => process.once('beforeExit', resolve));

pack('messages');
const { script, cacheFile, start } = (await import('../bin/convopack.js')).default;
await finished();
for (const name of ['blocks', 'conversations']) {
  await setImmediate();
  pack(name);
  start();
  await finished();
}
writeFileSync(cacheFile, script.createCachedData());
