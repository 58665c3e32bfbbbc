import { textOf } from '../../json/text.js';
import { asObject, type JsonObject } from '../../json/value.js';

export const replyOf = (record: JsonObject): JsonObject => asObject(record.message);

export const isFromClaude = (record: JsonObject): boolean => /anthropic|bedrock/.test(textOf(replyOf(record).api));
