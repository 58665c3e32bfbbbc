// Bundles the CLI and the program of its worker threads. Nothing is minified, so that a bug's stack can be read.
import { readFileSync, writeFileSync } from 'node:fs';
import { build } from 'esbuild';

/** Large packages that few runs need. Each gets a file of its own, which Node then reads only when it is imported. */
const SET_APART = [
  '@cfworker/json-schema',
  're2js',
  '@huggingface/jinja',
  '@huggingface/tokenizers',
  '@clack/prompts',
  '@hpcc-js/wasm-zstd',
  'zstddec/stream',
  'hyparquet',
  'hyparquet-compressors',
];

const fileOf = (name) => `packages/${name.replace(/^@/, '').replace('/', '-')}`;

const requireFromOwnFile = {
  name: 'require-from-own-file',
  setup(bundler) {
    bundler.onResolve({ filter: /^[@\w]/ }, ({ path, importer }) =>
      SET_APART.includes(path) && /[\\/]src[\\/].*\.ts$/.test(importer)
        ? { path: `./${fileOf(path)}.cjs`, external: true }
        : undefined,
    );
  },
};

/** Writes main.cjs and worker.cjs, and returns esbuild's record of what went in. With `whole`, they need no other file. */
export async function bundle(outdir, { plugins = [], whole = false } = {}) {
  const packages = whole ? [] : SET_APART.map((name) => [fileOf(name), name]);
  const { metafile } = await build({
    entryPoints: { main: 'src/cli/main.ts', worker: 'src/cli/worker.ts', ...Object.fromEntries(packages) },
    outdir,
    plugins: whole ? plugins : [requireFromOwnFile, ...plugins],
    bundle: true,
    platform: 'node',
    target: 'node20',
    // A single executable can hold only CommonJS, and cannot call `import()`. Node also starts CommonJS sooner.
    format: 'cjs',
    outExtension: { '.js': '.cjs' },
    supported: { 'dynamic-import': false },
    define: { 'import.meta.url': 'bundleUrl' },
    banner: { js: "'use strict';\nconst bundleUrl = require('node:url').pathToFileURL(__filename).href;" },
    metafile: true,
    logLevel: 'warning',
  });
  escapeNonAscii(`${outdir}/main.cjs`);
  return metafile;
}

/** esbuild leaves such characters in regular expressions. One of them makes V8 hold the whole source as UTF-16. */
function escapeNonAscii(file) {
  const escaped = (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
  writeFileSync(file, readFileSync(file, 'utf8').replace(/[\u0080-\uffff]/g, escaped));
}
