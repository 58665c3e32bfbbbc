// How busy other programs kept the machine while a benchmark ran. Only Linux tells.
import { existsSync, readFileSync } from 'node:fs';

const TICKS_A_SECOND = 100;

/** Counts user time only, because the kernel's own threads write out the large files that benchmarks make. */
function ticksOfOthers() {
  const [, user, nice] = readFileSync('/proc/stat', 'utf8').split(/\s+/, 3).map(Number);
  const fields = readFileSync('/proc/self/stat', 'utf8').split(') ').at(-1).split(' ');
  const [ours, ofEndedChildren] = [fields[11], fields[13]].map(Number);
  return user + nice - ours - ofEndedChildren;
}

/** Returns a function that gives the cores that other programs have used since, on average. */
export function watchLoad() {
  if (!existsSync('/proc/stat')) return () => 0;
  const [start, ticks] = [performance.now(), ticksOfOthers()];
  return () => (ticksOfOthers() - ticks) / TICKS_A_SECOND / ((performance.now() - start) / 1000);
}
