import type { PackOptions } from '../../pack/options.js';
import { pack } from '../../pack/pack.js';
import { type RewriteSettings, rewriteJob } from './rewrite.js';

export type PackSettings = RewriteSettings & PackOptions;

export const packJob = rewriteJob<PackSettings>('pack', async (revision, settings) => {
  const packed = pack(revision, settings);
  const remarks = settings.explain ? (await import('../views/decisions.js')).describeDecisions(packed) : [];
  return { ...packed, figures: { tokens: packed.tokens }, remarks };
});
