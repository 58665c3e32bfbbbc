// Builds the vocabularies, the library with its types, and the CLI as one bundle.
import { execFileSync } from 'node:child_process';
import { rmSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { bundle } from './bundle.mjs';

process.chdir(fileURLToPath(new URL('..', import.meta.url)));
const node = (...args) => execFileSync(process.execPath, args, { stdio: ['ignore', 2, 2] });
const typescript = dirname(createRequire(import.meta.url).resolve('typescript/package.json'));

rmSync('dist', { recursive: true, force: true });
node('scripts/vocabulary.mjs');
node(join(typescript, 'bin/tsc'), '--project', 'tsconfig.build.json');

// The CLI is one function, which bin/convopack.js calls: wrapping it there would copy the source at every start.
await bundle('main', 'dist/cli/main.cjs', { wrapper: ['(function (require, __filename) {', '})'] });
await bundle('worker', 'dist/cli/worker.cjs');
execFileSync(process.execPath, ['scripts/bytecode.mjs'], { stdio: 'pipe' });
