import type { JsonObject } from '../../json/value.js';
import { drop, type Edit, insertMessage } from '../../model/edits.js';
import { note } from '../../model/notes.js';
import { defineRule } from '../../model/rule.js';
import { hostsWith } from '../../targets/hosts.js';
import { groupBy } from '../../util/collections.js';
import { converse, user } from '../examples.js';

const tideTable = (number: number): JsonObject => ({
  document: { name: `Port ${number}`, format: 'txt', source: { bytes: 'MDY6MTA=' } },
});

export const tooManyDocuments = defineRule({
  name: 'too-many-documents',
  severity: { hosts: hostsWith('maxDocuments') },
  summary: 'A message holds more than five documents, which Bedrock refuses.',
  remedy: 'Moves the rest to a further user message, after a short assistant message.',
  refusals: { bedrock: "You can't include more than 5 documents in a request." },
  recognizedBy: [/(more than|maximum of|at most|up to) (\d+|five) documents|too many documents/],
  sources: ['https://docs.aws.amazon.com/bedrock/latest/APIReference/API_runtime_Message.html'],
  example: { broken: converse([user([{ text: 'Compare these.' }, ...[1, 2, 3, 4, 5, 6].map(tideTable)])]) },
  needs: 'media',
  check({ media, hosts }, report) {
    const documents = media.filter(({ media, holder }) => media.medium === 'document' && holder === media);
    if (documents.length === 0) return;
    const limit = Math.min(...hosts.map(({ maxDocuments }) => maxDocuments ?? Number.POSITIVE_INFINITY));
    for (const [at, held] of groupBy(documents, ({ media }) => media.message)) {
      if (held.length <= limit) continue;
      const rest = held.slice(limit).map(({ media }) => media);
      const fix = (): Edit[] => [
        ...rest.map(drop),
        insertMessage(at.index + 1, 'assistant', note('more documents follow.')),
        insertMessage(at.index + 1, 'user', note('these documents belong to the last message of the user.'), ...rest),
      ];
      report({
        at,
        message: `the message has ${held.length} documents, and ${limit} are allowed`,
        fix: at.role === 'user' ? fix : undefined,
      });
    }
  },
});
