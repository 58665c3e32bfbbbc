// Preloaded into a measured process: says on descriptor 3 how much memory it took at most, in kB.
if (require('node:worker_threads').isMainThread) {
  process.on('exit', () => require('node:fs').writeSync(3, String(process.resourceUsage().maxRSS)));
}
