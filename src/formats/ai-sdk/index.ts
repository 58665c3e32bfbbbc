/** The AI SDK's `ModelMessage`. */

import { set } from '../../json/patch.js';
import { asArray, asObject, isObject, isPresent, type JsonObject } from '../../json/value.js';
import { drop, type Edit, isPart, type NewContent } from '../../model/edits.js';
import { Evidence, type HasRequest, type MessageFormat } from '../../model/format.js';
import type { Transcript } from '../../model/transcript.js';
import { isMedia, textBlock, toBlocks, toText } from '../kit/content.js';
import { BLOCK_FIELDS, defineFields } from '../kit/fields.js';
import { MESSAGES_BODY, modelField, preambleUnder, transcriptAt } from '../kit/messages.js';

import { readModelMessages, readToolSet } from './read.js';
import { aiSdkRequest } from './request.js';

function recognize({ role, content, parts }: JsonObject): Evidence {
  if (typeof role !== 'string' || isPresent(parts)) return Evidence.none;
  let evidence: Evidence = Evidence.plain;
  for (const raw of asArray(content)) {
    const part = asObject(raw);
    const { type } = part;
    if (type === 'tool-call' || type === 'tool-result') return Evidence.calls;
    const holdsMedia = (type === 'image' || type === 'file') && isPresent(part.image ?? part.mediaType);
    if (holdsMedia || (type === 'reasoning' && isPresent(part.text))) evidence = Evidence.marked;
  }
  return evidence;
}

/** Media is spelled differently in a result and in a message. */
function forMessage(item: NewContent): NewContent {
  if (!isMedia(item)) return item;
  const { medium, mimeType, data, url } = item;
  if (medium === 'image') return { raw: { type: 'image', image: data ?? url, mediaType: mimeType } };
  return { raw: { type: 'file', data: data ?? url, mediaType: mimeType ?? 'application/octet-stream' } };
}

/** An answer to an approval request goes with the call that it approves. */
function dropApprovals(edits: readonly Edit[], { messages }: Transcript): Edit[] {
  const gone = new Set(
    edits.flatMap(({ op, target }) =>
      op === 'drop' && isPart(target) && target.kind === 'call' && target.copies ? [target.id] : [],
    ),
  );
  if (gone.size === 0) return [];
  return messages.flatMap(({ parts }) =>
    parts.filter((part) => part.kind === 'other' && part.refersTo && gone.has(part.refersTo)).map(drop),
  );
}

const FIELDS = defineFields({
  content: 'content',
  read: 'role content',
  bookkeeping: 'providerOptions experimental_providerMetadata',
  block: {
    read: `${BLOCK_FIELDS} toolCallId toolName input args output result signature providerOptions providerMetadata`,
    bookkeeping: 'experimental_content experimental_providerMetadata',
  },
  passedThrough: /^tool-approval-(request|response)$/,
});

export const aiSdk: MessageFormat<'ai-sdk'> & HasRequest<'ai-sdk'> = {
  name: 'ai-sdk',
  kind: 'messages',
  body: MESSAGES_BODY,
  fields: FIELDS,
  request: aiSdkRequest,
  turns: { results: 'next-run', resultRole: 'tool' },
  recognize,
  ownsBody: ({ tools }) => isObject(tools),

  read(ref) {
    const body = asObject(ref.root);
    const field = isPresent(body.system) ? 'system' : 'instructions';
    const model = modelField(ref);

    return transcriptAt(ref, {
      format: aiSdk,
      messages: readModelMessages(ref),
      preamble: preambleUnder(ref, field),
      tools: readToolSet(body),
      model,
      purpose: model === undefined ? 'log' : 'request',
    });
  },

  write: {
    message: (role, content) => ({
      role,
      content: role === 'system' ? toText(content) : toBlocks(content.map(forMessage)),
    }),
    text: textBlock,
    result({ id, name, raw }, value) {
      const answer = 'args' in asObject(raw) ? { result: value } : { output: { type: 'text', value } };
      return { type: 'tool-result', toolCallId: id, toolName: name, ...answer };
    },
    content({ path, raw, isError }, content) {
      if (!('output' in asObject(raw))) return [set([...path, 'result'], toText(content))];
      const isText = isError || content.every((item) => typeof item === 'string');
      const output = isText
        ? { type: isError ? 'error-text' : 'text', value: toText(content) }
        : { type: 'content', value: toBlocks(content) };
      return [set([...path, 'output'], output)];
    },
    id: ({ path, copies = [] }, id) => [path, ...copies].map((place) => set([...place, 'toolCallId'], id)),
    followUpEdits: dropApprovals,
  },
};
