// Finishes the library from what tsc wrote to dist/. ES modules stay one to a source file, so that an app's bundler
// can drop those that it does not use. `require` gets a single bundle, so that the entries share all that is in it.
import { cpSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { relative } from 'node:path';
import { parse } from 'acorn';
import { simple } from 'acorn-walk';
import { build } from 'esbuild';

/** The package's entries: each one's name, and its module under dist/. */
const ENTRIES = JSON.parse(readFileSync(new URL('../tsconfig.build.json', import.meta.url), 'utf8')).include.map(
  (source) => ({
    name: /([^/]+)\.ts$/.exec(source)[1],
    module: source.replace(/^src/, '.').replace(/\.ts$/, '.js'),
  }),
);

/** On the neutral platform an import of Node does not resolve, and so fails the build. */
const PORTABLE = { bundle: true, platform: 'neutral', mainFields: ['module', 'main'], logLevel: 'warning' };

/**
 * What only the CLI reads: a rule's documentation, and a flag with its help. Each object is known by two of its keys.
 * The library asks whether a rule has a remedy and never shows it, so that key stays, with an empty text.
 */
const CLI_TEXT = [
  { marks: ['summary', 'example'], keys: ['summary', 'example', 'sources'], emptied: ['remedy'] },
  { marks: ['flag', 'help'], keys: ['flag', 'help', 'negatedHelp', 'suggests', 'conflicts', 'hiddenIn'] },
];

const isPackage = (path) => path.includes('node_modules/');

/** Returns esbuild's record of what the library was made from. */
export async function finishLibrary() {
  for (const { name, module } of ENTRIES) {
    for (const ending of ['js', 'd.ts']) writeFileSync(`dist/${name}.${ending}`, `export * from '${module}';\n`);
  }
  for (const name of readdirSync('dist', { recursive: true })) if (name.endsWith('.js')) dropCliText(`dist/${name}`);
  const metafile = await writeCommonJs();
  await inlinePackages(metafile);
  return metafile;
}

/** No bundler can drop a property of an object that is in use, so every app would otherwise carry that text. */
function dropCliText(file) {
  let code = readFileSync(file, 'utf8');
  const kinds = CLI_TEXT.filter(({ marks }) => marks.every((mark) => code.includes(mark)));
  if (kinds.length === 0) return;
  const dropped = [];
  simple(parse(code, { ecmaVersion: 'latest', sourceType: 'module' }), {
    ObjectExpression({ properties }) {
      const has = (name) => properties.some(({ key }) => key?.name === name);
      const kind = kinds.find(({ marks }) => marks.every(has));
      dropped.push(...properties.filter(({ key }) => kind?.keys.includes(key?.name)));
      for (const { key, value } of properties)
        if (kind?.emptied?.includes(key?.name)) dropped.push({ ...value, text: "''" });
    },
  });
  for (const { start, end, text } of dropped.sort((a, b) => b.start - a.start)) {
    const [before, after] = [code.slice(0, start), code.slice(end)];
    code = text ? before + text + after : before.trimEnd() + after.replace(/^,/, '');
  }
  writeFileSync(file, code);
}

async function writeCommonJs() {
  // TypeScript takes a declaration's kind of module from the nearest package.json, so `require` needs its own copies.
  const filter = (path) => !path.endsWith('.js');
  for (const entry of readdirSync('dist')) cpSync(`dist/${entry}`, `dist/cjs/${entry}`, { recursive: true, filter });
  writeFileSync('dist/cjs/package.json', '{ "type": "commonjs" }\n');

  for (const { name } of ENTRIES) {
    writeFileSync(`dist/cjs/${name}.js`, `module.exports = { ...require('./library.js')['${name}'] };\n`);
  }
  const contents = ENTRIES.map(({ name }) => `export * as '${name}' from './${name}.js';`).join('\n');
  const { metafile } = await build({
    ...PORTABLE,
    stdin: { contents, resolveDir: 'dist' },
    outfile: 'dist/cjs/library.js',
    format: 'cjs',
    banner: { js: "'use strict';" },
    // LangChain's classes are then loaded by `require`, as the app loads them. Jest would refuse an `import()`.
    supported: { 'dynamic-import': false },
    metafile: true,
  });
  return metafile;
}

/** Copies each package into the module that imports it, so that the library has no dependency at run time. */
async function inlinePackages({ inputs }) {
  const leaveOwnModules = {
    name: 'leave-own-modules',
    setup: (bundler) =>
      bundler.onResolve({ filter: /^\./ }, ({ importer, kind }) =>
        kind === 'entry-point' || /node_modules/.test(relative('.', importer)) ? undefined : { external: true },
      ),
  };
  await build({
    ...PORTABLE,
    entryPoints: Object.keys(inputs).filter(
      (path) => !isPackage(path) && inputs[path].imports.some((imported) => isPackage(imported.path)),
    ),
    outbase: 'dist',
    outdir: 'dist',
    allowOverwrite: true,
    format: 'esm',
    plugins: [leaveOwnModules],
  });
}
