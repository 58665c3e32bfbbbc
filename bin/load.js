// Loads the CLI's bundle with the bytecode that the build saved, which spares a third of a small run.
const { existsSync, readFileSync } = require('node:fs');
const { join } = require('node:path');
const { Script } = require('node:vm');

const filename = join(__dirname, '../dist/cli/main.cjs');
/** Bytecode only suits the Node that made it. Any other compiles the source. */
const cacheFile = `${filename}.${process.version}-${process.platform}-${process.arch}.cache`;

exports.load = () => {
  const cachedData = existsSync(cacheFile) ? readFileSync(cacheFile) : undefined;
  const source = `(function (require, __filename) {${readFileSync(filename, 'utf8')}\n})`;
  const script = new Script(source, { filename, cachedData });
  return { script, cacheFile, start: () => script.runInThisContext()(require, filename) };
};
