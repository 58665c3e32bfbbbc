import { repair } from '../../rules/repair.js';
import { type RewriteSettings, rewriteJob } from './rewrite.js';

export const repairJob = rewriteJob<RewriteSettings>('repair', repair);
