/** Amazon Bedrock's Converse API. */

import { set } from '../../json/patch.js';
import { asArray, asObject, asString, isObject, isPresent, type JsonObject, valueAt } from '../../json/value.js';
import { drop, setField } from '../../model/edits.js';
import { Evidence, type HasRequest, type MessageFormat, type OwnRules } from '../../model/format.js';
import { unreadTextOf } from '../../model/unread.js';
import { argumentsNotObject } from '../../rules/content/arguments-not-object.js';
import { resultNotObject } from '../../rules/content/result-not-object.js';
import { sameRoleTwice } from '../../rules/order/same-role-twice.js';
import { textBesideResult } from '../../rules/order/text-beside-result.js';
import { bareTextBlock, toBlocks } from '../kit/content.js';
import { defineFields } from '../kit/fields.js';
import { MESSAGES_BODY, readMessages, readPreamble, roleField, transcriptAt } from '../kit/messages.js';
import { invalidToolChoice, reportAbsentChoice } from '../kit/rules/invalid-tool-choice.js';
import { readTools } from '../kit/tools.js';
import { hasExchange, isCachePoint, readBlocks } from './blocks.js';
import { cacheMarks } from './cache-marks.js';
import { bedrockRequest } from './request.js';
import { documentWithoutText } from './rules/document-without-text.js';
import { invalidDocumentName } from './rules/invalid-document-name.js';
import { missingToolConfig } from './rules/missing-tool-config.js';

const TOOLS = ['toolConfig', 'tools'];

function recognize({ role, content }: JsonObject): Evidence {
  if (!Array.isArray(content) || typeof role !== 'string') return Evidence.none;
  if (!content.every((block) => isObject(block) && !isPresent(block.type))) return Evidence.none;
  if (content.some(hasExchange)) return Evidence.calls;
  return content.length > 0 ? Evidence.marked : Evidence.plain;
}

const isRequest = (body: JsonObject): boolean => isPresent(body.modelId ?? body.inferenceConfig);

const FIELDS = defineFields({
  content: 'content',
  read: 'role content',
  block: {
    read: 'text image document video audio reasoningContent toolUseId name input content status type',
    nested: 'toolUse toolResult',
  },
  passedThrough: /^(tool(Addition|Removal)|guardContent|citationsContent|searchResult|document|image|video)$/,
});

const RULES = [invalidDocumentName, documentWithoutText, missingToolConfig, invalidToolChoice] as const;

export const bedrock: MessageFormat<'bedrock'> & OwnRules<typeof RULES> & HasRequest<'bedrock'> = {
  name: 'bedrock',
  kind: 'messages',
  body: {
    ...MESSAGES_BODY,
    modelKey: 'modelId',
    toolKeys: ['toolConfig'],
    checkToolChoice({ transcript }, report) {
      const chosen = valueAt(transcript.root, ['toolConfig', 'toolChoice', 'tool', 'name']);
      reportAbsentChoice(transcript, ['toolConfig'], [chosen], report);
    },
    replyLimits: [['inferenceConfig', 'maxTokens']],
    forcesCall({ toolConfig }) {
      const { any, tool } = asObject(asObject(toolConfig).toolChoice);
      return isPresent(any ?? tool);
    },
  },
  fields: FIELDS,
  request: bedrockRequest,
  api: 'bedrock',
  rules: RULES,
  severities: [
    [argumentsNotObject, 'error'],
    [resultNotObject, 'warning'],
    [textBesideResult, 'warning'],
    [sameRoleTwice, 'warning'],
  ],
  turns: { results: 'next-message', resultRole: 'user', resultsShareMessage: true, alternates: true },
  recognize,
  ownsBody: (body) => isRequest(body) || isPresent(body.toolConfig),

  read(ref) {
    const body = asObject(ref.root);
    const model = asString(body.modelId ?? body.model);
    return transcriptAt(ref, {
      format: bedrock,
      messages: readMessages(ref, roleField, (message) => readBlocks(message, 'content')),
      preamble: readPreamble(ref, (preamble) => readBlocks(preamble, 'system')),
      tools: readTools(body, TOOLS).filter(({ raw }) => !isCachePoint(raw)),
      model,
      purpose: isRequest(body) || model !== undefined ? 'request' : 'log',
      requiresThinking: valueAt(body, ['additionalModelRequestFields', 'thinking', 'type']) === 'enabled',
    });
  },

  write: {
    message: (role, content) => ({ role, content: toBlocks(content, bareTextBlock) }),
    text: bareTextBlock,
    result: ({ id }, text) => ({ toolResult: { toolUseId: id, content: [{ text }] } }),
    content: ({ path }, content) => [set([...path, 'toolResult', 'content'], toBlocks(content, bareTextBlock))],
    id: ({ kind, path }, id) => [set([...path, kind === 'call' ? 'toolUse' : 'toolResult', 'toolUseId'], id)],
    cacheMarks,
    join(run) {
      if (run.slice(1).some((message) => unreadTextOf(message).length > 0)) return [];
      const blocks = run.flatMap(({ raw: { content } }) =>
        typeof content === 'string' ? bareTextBlock(content) : asArray(content),
      );
      const carries = run.flatMap(({ parts }) => parts);
      return [{ ...setField(run[0], ['content'], blocks), carries }, ...run.slice(1).map(drop)];
    },
  },
};
