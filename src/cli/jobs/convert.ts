import { convert } from '../../convert/convert.js';
import type { ConvertOptions } from '../../convert/destination.js';
import { stringify } from '../../json/text.js';
import { type RewriteSettings, rewriteJob } from './rewrite.js';

export type ConvertSettings = RewriteSettings & ConvertOptions;

export const convertJob = rewriteJob<ConvertSettings>(
  'convert',
  (input, settings) => {
    const { revision, verdicts, body, edits, findings } = convert(input, settings);
    return { revision, verdicts, replacement: stringify(body), moreEdits: edits, moreFindings: findings };
  },
  { replaces: true },
);
