import type { JsonObject } from '../../json/value.js';

export const converse = (messages: JsonObject[]): JsonObject => ({ modelId: 'amazon.nova-pro-v1:0', messages });
