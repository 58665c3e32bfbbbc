// Packs a small log, then saves the bytecode of all that this ran, for bin/load.js to start from.
import { writeFileSync } from 'node:fs';
import { load } from '../bin/load.js';

const { script, cacheFile, start } = load();
process.on('exit', () => writeFileSync(cacheFile, script.createCachedData()));
start();
