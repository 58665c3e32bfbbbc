#!/usr/bin/env node
// Starts the CLI's bundle from the bytecode that the build saved. This file is CommonJS (see package.json beside it),
// because Node's loader of modules takes longer to start than a small log takes to pack.
const { isAscii } = require('node:buffer');
const { existsSync, readFileSync } = require('node:fs');
const { join } = require('node:path');
const { Script } = require('node:vm');

const filename = join(__dirname, '../dist/cli/main.cjs');
// Bytecode only suits the Node that made it. Any other compiles the source.
const cacheFile = `${filename}.${process.version}-${process.platform}-${process.arch}.cache`;
const cachedData = existsSync(cacheFile) ? readFileSync(cacheFile) : undefined;
const source = readFileSync(filename);
const script = new Script(source.toString(isAscii(source) ? 'latin1' : 'utf8'), { filename, cachedData });
const start = () => script.runInThisContext()(require, filename);

module.exports = { script, cacheFile, start };
start();
