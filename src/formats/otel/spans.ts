/** The history in the attributes of a span. */

import { set } from '../../json/patch.js';
import { asObject, type Path } from '../../json/value.js';
import type { HistoryLocation } from '../../model/format.js';
import { UnclearInput } from '../../util/errors.js';
import { attributeIn } from './attributes.js';

/** The attributes that together make a body, by the field of the body that each becomes. */
const FIELDS = {
  messages: 'gen_ai.input.messages',
  system: 'gen_ai.system_instructions',
  tools: 'gen_ai.tool.definitions',
  model: 'gen_ai.request.model',
  // The reply is no part of the history. As a field of the body, `convert` reports that it leaves it out.
  output: 'gen_ai.output.messages',
};

export function historyIn(attributes: unknown, path: Path): HistoryLocation | undefined {
  const messages = attributeIn(attributes, path, FIELDS.messages);
  if (!messages) return undefined;
  if (!Array.isArray(messages.value)) {
    throw new UnclearInput(
      `${FIELDS.messages} is not a list of messages: the exporter may have cut it at its limit for attribute length`,
    );
  }
  const found = Object.entries(FIELDS).flatMap(([field, name]) => {
    const attribute = field === 'messages' ? messages : attributeIn(attributes, path, name);
    return attribute ? [{ field, attribute }] : [];
  });
  return {
    path: messages.path,
    ref: {
      root: Object.fromEntries(found.map(({ field, attribute }) => [field, attribute.value])),
      list: ['messages'],
      inner: [],
    },
    encode(root, origins) {
      // The record may itself be one of a list.
      const outer = this.path.slice(0, -messages.path.length);
      return found.flatMap(({ field, attribute }) => {
        const value = asObject(root)[field];
        return value === attribute.value ? [] : set([...outer, ...attribute.path], attribute.encode(value, origins));
      });
    },
  };
}
