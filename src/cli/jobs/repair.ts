import { repair } from '../../rules/repair.js';
import { rewriteJob } from './rewrite.js';

export const repairJob = rewriteJob('repair', (revision, settings) => repair(revision, settings));
