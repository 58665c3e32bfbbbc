#!/usr/bin/env node
// Starts the CLI's bundle from the bytecode that the build saved. This file is CommonJS (see package.json beside it),
// because Node's loader of modules takes longer to start than a small log takes to pack.
const { existsSync, readFileSync } = require('node:fs');
const { join } = require('node:path');
const { Script } = require('node:vm');

const filename = join(__dirname, '../dist/cli/main.cjs');
// Bytecode only suits the Node that made it. Any other compiles the source.
const cacheFile = `${filename}.${process.version}-${process.platform}-${process.arch}.cache`;
const cachedData = existsSync(cacheFile) ? readFileSync(cacheFile) : undefined;
// The build makes the bundle ASCII, for which Latin-1 is the quickest decoder.
const script = new Script(readFileSync(filename, 'latin1'), { filename, cachedData });
const start = () => script.runInThisContext()(require, filename);

module.exports = { script, cacheFile, start };
start();
