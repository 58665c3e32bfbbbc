/** The jobs that worker threads can run. Any other runs on the main thread alone. */
import type { Job, Outcome } from '../scan.js';
import { collapseJob } from './collapse.js';
import { convertJob } from './convert.js';
import { packJob } from './pack.js';
import { repairJob } from './repair.js';
import { showJob } from './show.js';
import { statsJob } from './stats.js';
import { validateJob } from './validate.js';

export const JOBS: readonly Job<never, Outcome>[] = [
  validateJob,
  statsJob,
  repairJob,
  packJob,
  collapseJob,
  convertJob,
  showJob,
];
