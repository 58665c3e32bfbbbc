// Makes build/convopack, or the file named: this machine's Node with the CLI and the vocabularies inside.
import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync, statSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, dirname, join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import pkg from '@yao-pkg/pkg/lib-es5/sea.js';
import { bundle } from './bundle.mjs';

const root = fileURLToPath(new URL('..', import.meta.url));
const output = resolve(process.argv[2] ?? join(root, `build/convopack${process.platform === 'win32' ? '.exe' : ''}`));
process.chdir(root);

const embedAssets = {
  name: 'embed-assets',
  setup(bundler) {
    bundler.onResolve({ filter: /\/assets\.js$/ }, () => ({ path: join(root, 'src/node/embedded-assets.ts') }));
  },
};

const folder = mkdtempSync(join(tmpdir(), 'convopack-binary-'));
try {
  await bundle(folder, { plugins: [embedAssets], whole: true });
  useOwnPostject();
  rmSync(output, { force: true });
  await pkg.default(join(folder, 'main.cjs'), {
    useLocalNode: true,
    signature: true,
    targets: [{ output, nodeRange: process.version, arch: process.arch, platform: platformName() }],
    seaConfig: {
      useCodeCache: true,
      assets: {
        'worker.cjs': join(folder, 'worker.cjs'),
        'o200k.bin': join(root, 'vocab/o200k.bin'),
        'cl100k.bin': join(root, 'vocab/cl100k.bin'),
      },
    },
  });
} finally {
  rmSync(folder, { recursive: true, force: true });
}

// pkg swallows a failed injection and leaves a plain copy of Node, so the result has to prove itself.
const input = '{"role":"user","content":"Hello"}\n';
execFileSync(output, ['stats', '--format', 'json'], { input, cwd: tmpdir() });
console.log(`${output}: ${Math.round(statSync(output).size / 1e6)} MB`);

function platformName() {
  return { darwin: 'macos', win32: 'win' }[process.platform] ?? process.platform;
}

/** pkg runs `npx postject` in a folder of its own, where npx would download it. It is made to find this project's. */
function useOwnPostject() {
  const prefix = join(folder, 'prefix');
  mkdirSync(prefix);
  symlinkSync(join(root, 'node_modules/.bin'), join(prefix, 'bin'), 'junction');
  Object.assign(process.env, {
    npm_config_prefix: process.platform === 'win32' ? join(prefix, 'bin') : prefix,
    npm_config_offline: 'true',
    PATH: dirname(process.execPath) + delimiter + process.env.PATH,
  });
}
