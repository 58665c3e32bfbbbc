// Builds after an install. For `npm install --global GIT_URL`, which is how pre-commit installs a hook too, npm
// prepares its clone in global mode and so leaves out the tools that the build needs. They are installed here.
import { execSync } from 'node:child_process';
import { createRequire } from 'node:module';

try {
  createRequire(import.meta.url).resolve('esbuild');
} catch {
  execSync('npm ci --global=false --location=project --prefix=. --include=dev --ignore-scripts', {
    stdio: ['ignore', 2, 2],
  });
}
await import('./build.mjs');
