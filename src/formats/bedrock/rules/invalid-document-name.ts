import { asObject, asString, isObject, type Path, valueAt } from '../../../json/value.js';
import { setField } from '../../../model/edits.js';
import { defineRule } from '../../../model/rule.js';
import type { Part } from '../../../model/transcript.js';
import { emptyText } from '../../../rules/content/empty-text.js';
import { converse, user } from '../../../rules/examples.js';

const MAX_LENGTH = 200;
/** A new name is cut to this length, which leaves room for a number after it. */
const STEM_LENGTH = 190;
/** The documented list lacks the underscore, and Bedrock takes it. */
const REFUSED = /[^\w ()[\]-]| {2}/;

const table = { document: { name: 'tides.txt', format: 'txt', source: { bytes: 'MDY6MTA=' } } };

export const invalidDocumentName = defineRule({
  name: 'invalid-document-name',
  severity: { default: 'error' },
  after: emptyText,
  summary:
    "A document has the name of an earlier one anywhere in the request, or a name with characters that Bedrock refuses, such as a file name's dot.",
  remedy: 'Turns those characters into spaces, and numbers a later document of the same name.',
  refusals: { bedrock: "Messages can't contain duplicate document names. Rename the document and retry your request." },
  alsoKnownAs: [
    'The document file name can only contain alphanumeric characters, whitespace characters, hyphens, parentheses, and square brackets.',
  ],
  recognizedBy: [/duplicate document names?|document (file )?name can only|document\.name/],
  sources: ['ag-ui-protocol/ag-ui#2425', 'vercel/ai#20365'],
  example: { broken: converse([user([{ text: 'Tide at Brest?' }, table])]) },
  check({ transcript }, report) {
    const documents: { at: Part; field: Path; name: string }[] = [];
    for (const { parts } of transcript.messages) {
      for (const at of parts) {
        for (const { raw, path } of at.kind === 'result' ? at.content : [at]) {
          const { document } = asObject(raw);
          if (isObject(document) && !isObject(valueAt(at.message.raw, [...path, 'json'])))
            documents.push({ at, field: [...path, 'document', 'name'], name: asString(document.name) ?? '' });
        }
      }
    }
    if (documents.length === 0) return;
    const taken = new Set(documents.map(({ name }) => name));
    const seen = new Set<string>();
    for (const { at, field, name } of documents) {
      const isLegal = name !== '' && name.length <= MAX_LENGTH && !REFUSED.test(name);
      const message = isLegal
        ? 'a document has the name of an earlier one'
        : "a document's name is not 1 to 200 letters, digits, single spaces and _ - ( ) [ ]";
      if (!isLegal || seen.has(name))
        report({ at, field, message, fix: () => [setField(at, field, freeName(name, taken))] });
      seen.add(name);
    }
  },
});

function freeName(name: string, taken: Set<string>): string {
  const stem =
    name
      .replace(/[^\w()[\]-]+/g, ' ')
      .slice(0, STEM_LENGTH)
      .trim() || 'document';
  let free = stem;
  for (let number = 2; taken.has(free); number++) free = `${stem} (${number})`;
  taken.add(free);
  return free;
}
