import type { JsonObject } from '../../json/value.js';

export const contents = (list: JsonObject[], model = 'gemini-2.5-flash'): JsonObject => ({ model, contents: list });
export const modelParts = (...parts: JsonObject[]): JsonObject => ({ role: 'model', parts });

export function userParts(...parts: JsonObject[]): JsonObject {
  return { role: 'user', parts: parts.length > 0 ? parts : [{ text: 'Tide at Brest?' }] };
}

export function functionCall(more: JsonObject = {}): JsonObject {
  return { functionCall: { name: 'tide', args: { port: 'Brest' }, ...more } };
}

export function functionResponse(more: JsonObject = {}): JsonObject {
  return { functionResponse: { name: 'tide', response: { output: '06:10' }, ...more } };
}
