/** The AI SDK's `UIMessage`. A call and its result are one part, and one message may hold a whole tool loop. */

import { remove, set } from '../../json/patch.js';
import { textOf } from '../../json/text.js';
import { asArray, asObject, asString, isPresent, type JsonObject, type Path } from '../../json/value.js';
import { storeList } from '../../model/apply.js';
import { Evidence, type MessageFormat } from '../../model/format.js';
import type { Message, Part } from '../../model/transcript.js';
import { jsonOutput, readBlock, readContent, textBlock, toBlocks, toText } from '../kit/content.js';
import { BLOCK_FIELDS, defineFields } from '../kit/fields.js';
import {
  idOf,
  MESSAGES_BODY,
  modelField,
  preambleUnder,
  readMessages,
  roleField,
  transcriptAt,
} from '../kit/messages.js';
import { endApprovals, readReasoning, removeEmptySteps, withIds } from '../kit/ui-parts.js';
import { readToolSet } from './read.js';

/** Parts of these types are for display, and are not sent. */
const UNSENT = /^(step-start$|source-|data-)/;

function isToolPart({ type, state }: JsonObject): boolean {
  return typeof type === 'string' && (type === 'dynamic-tool' || type.startsWith('tool-')) && isPresent(state);
}

function recognize({ role, parts }: JsonObject): Evidence {
  if (!Array.isArray(parts) || typeof role !== 'string') return Evidence.none;
  const blocks = parts.map(asObject);
  if (blocks.some(isToolPart)) return Evidence.calls;
  const marked = blocks.some(
    ({ type, text, mediaType }) => type === 'step-start' || (isPresent(type) && isPresent(text ?? mediaType)),
  );
  return marked ? Evidence.marked : Evidence.plain;
}

function readParts(message: Message): void {
  // Version 4 also takes a message that has only its text.
  if (!isPresent(message.raw.parts)) readContent(message, ['content'], asString(message.raw.content));
  let opensStep = false;
  asArray(message.raw.parts).forEach((raw, index) => {
    const { type } = asObject(raw);
    if (type === 'step-start') opensStep = true;
    if (UNSENT.test(textOf(type))) return;
    const [first, ...rest] = readPart(message, ['parts', index], raw);
    message.parts.push(Object.assign(first, { opensStep }), ...rest);
    opensStep = false;
  });
}

function readPart(message: Message, path: Path, raw: unknown): [Part, ...Part[]] {
  const part = asObject(raw);
  if (!isToolPart(part))
    return [part.type === 'reasoning' ? readReasoning(message, path, raw) : readBlock(message, path, raw)];
  const state = textOf(part.state);
  const name = asString(part.toolName) ?? textOf(part.type).slice('tool-'.length);
  const shared = { message, path, raw, id: idOf(part.toolCallId), name, server: part.providerExecuted === true };
  const call: Part = {
    kind: 'call',
    ...shared,
    input: part.input ?? part.rawInput,
    deferred: state.startsWith('approval'),
  };
  if (!state.startsWith('output')) return [call];
  const denied = state === 'output-denied';
  const output = denied
    ? (asObject(part.approval).reason ?? 'Tool execution denied.')
    : (part.output ?? part.errorText);
  const content = jsonOutput(message, path, output);
  return [
    call,
    { kind: 'result', ...shared, content, isError: state !== 'output-available', fixedShape: denied, inline: true },
  ];
}

const FIELDS = defineFields({
  content: 'parts',
  read: 'role parts',
  bookkeeping: 'id metadata createdAt',
  // Version 4 repeats the parts in these.
  beside: { text: 'content', reasoning: 'reasoning', call: 'toolInvocations' },
  block: {
    read: `${BLOCK_FIELDS} state toolCallId toolName input rawInput output errorText approval signature providerMetadata`,
    bookkeeping: 'id title callProviderMetadata resultProviderMetadata toolMetadata',
  },
});

export const aiSdkUi: MessageFormat<'ai-sdk-ui'> = {
  name: 'ai-sdk-ui',
  kind: 'messages',
  body: MESSAGES_BODY,
  fields: FIELDS,
  turns: { results: 'next-run' },
  recognize,

  read(ref) {
    const messages = readMessages(ref, roleField, readParts);
    endApprovals(messages);
    return transcriptAt(ref, {
      format: aiSdkUi,
      messages,
      preamble: preambleUnder(ref, 'system'),
      tools: readToolSet(ref.root),
      model: modelField(ref),
      purpose: 'log',
    });
  },

  write: {
    message: (role, content) => ({ role, parts: toBlocks(content) }),
    text: textBlock,
    // A part can only be closed as a success or as an error, and its text says that it was neither.
    answerInPlace: ({ path, input }, text) => [
      set([...path, 'state'], 'output-error'),
      set([...path, 'errorText'], text),
      remove([...path, 'approval']),
      ...(isPresent(input) ? [] : [set([...path, 'input'], {})]),
    ],
    content: ({ path, isError }, content) => [set([...path, isError ? 'errorText' : 'output'], toText(content))],
    id: ({ path }, id) => [set([...path, 'toolCallId'], id)],
    finalizeChanges: (message, changes) => removeEmptySteps(message, changes, ['parts'], UNSENT),
    store: (transcript, sequence, origins) => storeList(transcript, withIds(sequence), origins),
  },
};
