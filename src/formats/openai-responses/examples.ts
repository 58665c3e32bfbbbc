import type { JsonObject } from '../../json/value.js';

export const input = (items: JsonObject[], more: JsonObject = {}): JsonObject => ({
  model: 'gpt-5',
  ...more,
  input: items,
});
export const reasoning = (more: JsonObject = { encrypted_content: 'c2VhbGVk' }): JsonObject => ({
  type: 'reasoning',
  id: 'rs_1',
  summary: [],
  ...more,
});

export function functionCall(more: JsonObject = {}): JsonObject {
  return { type: 'function_call', call_id: 't1', name: 'tide', arguments: '{}', ...more };
}

export function functionOutput(more: JsonObject = { call_id: 't1' }): JsonObject {
  return { type: 'function_call_output', ...more, output: '06:10' };
}
