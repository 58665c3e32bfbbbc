// Bundles the CLI, as main.cjs, and the program of its worker threads, as worker.cjs.
import { build } from 'esbuild';

/** What the libraries load at once and seldom use. Together these take Node longer to load than a small run takes. */
const deferBuiltins = {
  name: 'defer-builtins',
  setup(bundler) {
    bundler.onResolve({ filter: /^node:child_process$/ }, ({ path, importer }) =>
      /[\\/]commander[\\/]/.test(importer) ? { path, namespace: 'deferred' } : undefined,
    );
    bundler.onLoad({ filter: /./, namespace: 'deferred' }, ({ path }) => ({
      contents: `module.exports = new Proxy({}, { get: (_, key) => require('${path}')[key] });`,
    }));
    // The CLI tells chalk whether to colour, so chalk's own look at the terminal is left out.
    bundler.onResolve({ filter: /^#supports-color$/ }, ({ path }) => ({ path, namespace: 'colourless' }));
    bundler.onLoad({ filter: /./, namespace: 'colourless' }, () => ({
      contents: 'export default { stdout: false, stderr: false };',
    }));
  },
};

export function bundle(outdir, plugins = []) {
  return build({
    entryPoints: { main: 'src/cli/main.ts', worker: 'src/cli/threads/worker.ts' },
    outdir,
    outExtension: { '.js': '.cjs' },
    bundle: true,
    platform: 'node',
    target: 'node20',
    // CommonJS starts faster than a module, and is what a single executable can hold.
    format: 'cjs',
    // Neither saved bytecode nor a single executable can call `import()`.
    supported: { 'dynamic-import': false },
    define: { 'import.meta.url': 'bundleUrl' },
    banner: { js: `'use strict';const bundleUrl = require('node:url').pathToFileURL(__filename).href;` },
    plugins: [deferBuiltins, ...plugins],
    // A smaller bundle starts sooner. `--readable` keeps the names, for a profile or a stack trace.
    minify: !process.argv.includes('--readable'),
    lineLimit: 200,
    logLevel: 'warning',
  });
}
