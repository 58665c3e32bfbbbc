/** Pydantic AI's `ModelMessage` list, as `all_messages_json()` writes it. */

import { textOf } from '../../json/text.js';
import { asArray, type JsonObject } from '../../json/value.js';
import { Evidence, type MessageFormat } from '../../model/format.js';
import type { Message } from '../../model/transcript.js';
import { readContent } from '../kit/content.js';
import { defineFields } from '../kit/fields.js';
import {
  MESSAGES_BODY,
  modelField,
  newMessage,
  readMessages,
  releaseOldCompactions,
  transcriptAt,
} from '../kit/messages.js';
import { kindOf, readParts, roleOf, withPromptsApart } from './read.js';
import { writer } from './write.js';

function recognize(raw: JsonObject): Evidence {
  if (!roleOf(raw)) return Evidence.none;
  const kinds = asArray(raw.parts).map(kindOf);
  if (kinds.some((kind) => /tool-(call|return)$/.test(textOf(kind)))) return Evidence.calls;
  return kinds.every(Boolean) ? Evidence.marked : Evidence.none;
}

/** Every request repeats the agent's instructions, and only the newest are sent. */
function readInstructions(root: unknown, messages: readonly Message[]): Message | undefined {
  const request = messages.findLast(({ raw }) => raw.instructions);
  if (!request) return undefined;
  const preamble = newMessage(-1, 'system', [], root as JsonObject);
  readContent(preamble, [...request.path, 'instructions'], request.raw.instructions);
  return preamble;
}

const FIELDS = defineFields({
  content: 'parts',
  read: 'kind parts instructions part_kind',
  bookkeeping: `timestamp usage model_name provider_name provider_url provider_details provider_response_id vendor_details
    vendor_id finish_reason run_id conversation_id metadata state dynamic_ref`,
  block: {
    read: 'part_kind kind content tool_name tool_call_id args signature outcome url data media_type',
    bookkeeping: `id timestamp dynamic_ref tool_kind metadata provider_name provider_details vendor_metadata identifier
      force_download`,
  },
  passedThrough: /^(compaction|uploaded-file)$/,
});

export const pydanticAi: MessageFormat<'pydantic-ai'> = {
  name: 'pydantic-ai',
  kind: 'messages',
  body: MESSAGES_BODY,
  fields: FIELDS,
  turns: { results: 'next-run', resultRole: 'user', resultsShareMessage: true },
  recognize,
  // Gemini's contents have `parts` too, but no other format's messages have these kinds.
  ownsBody: () => true,

  read(ref) {
    const messages = withPromptsApart(readMessages(ref, roleOf, readParts));
    releaseOldCompactions(messages);
    return transcriptAt(ref, {
      format: pydanticAi,
      messages,
      preamble: readInstructions(ref.root, messages),
      tools: [],
      model: modelField(ref),
      purpose: 'log',
    });
  },

  write: writer,
};
