// What the library adds to an app's bundle.
import { fileURLToPath } from 'node:url';
import { gzipSync } from 'node:zlib';
import { buildSync } from 'esbuild';
import { figure, report } from './figures/report.mjs';
import { withVersion } from './measure.mjs';

function rowOf(name) {
  const { outputFiles } = buildSync({
    stdin: {
      contents: `export { ${name} } from './index.js'`,
      resolveDir: fileURLToPath(new URL('../dist', import.meta.url)),
    },
    bundle: true,
    minify: true,
    format: 'esm',
    write: false,
  });
  const [{ contents }] = outputFiles;
  const kilobytes = ({ length }) => figure(length / 1000, 'kB');
  return { 'The app imports': `\`${name}\``, Minified: kilobytes(contents), Gzipped: kilobytes(gzipSync(contents)) };
}

await report({
  title: 'Bundle size',
  timed: false,
  blocks: [
    `An app that imports one function is bundled for the browser with ${withVersion('esbuild')}. A function that counts tokens, such as
    \`pack\`, brings in two vocabularies.`,
    ['createCollapser', 'validate', 'repair', 'convert', 'pack'].map(rowOf),
  ],
});
