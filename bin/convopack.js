#!/usr/bin/env node
// Runs the CLI's bundle. Compiling it takes longer than packing a small log, so V8's code cache is used where one fits.
const { existsSync, readFileSync } = require('node:fs');
const Module = require('node:module');
const { join } = require('node:path');
const { Script } = require('node:vm');

const filename = join(__dirname, '../dist/cli/main.cjs');
/** The build writes this for its own Node: the source that it compiled, and then the compiled code. */
const cacheFile = `${filename}.${process.version}-${process.platform}-${process.arch}.cache`;
const [opening, closing] = Module.wrapper;

/** `wrapped` is the bundle as a function. It is ASCII, and as Latin-1 it is decoded fastest and stays off the heap. */
function compile(wrapped, cachedData) {
  const script = new Script(wrapped.toString('latin1'), { filename, cachedData });
  return { script, run: () => script.runInThisContext()({}, Module.createRequire(filename), {}, filename) };
}

function main() {
  if (existsSync(cacheFile)) {
    // V8 checks only the length of the source, and would run stale code after a patch.
    const [source, cache] = [readFileSync(filename), readFileSync(cacheFile)];
    const end = opening.length + source.length + closing.length;
    const wrapped = cache.subarray(0, end);
    if (source.equals(wrapped.subarray(opening.length, -closing.length)) && wrapped.includes(closing, -closing.length))
      return compile(wrapped, cache.subarray(end)).run();
  }
  // From version 22, Node keeps such a cache by itself.
  Module.enableCompileCache?.();
  require(filename);
}

if (process.env.CONVOPACK_BUILDS_CACHE) module.exports = { filename, cacheFile, compile };
else main();
