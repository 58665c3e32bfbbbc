/** ShareGPT's own way: a `function_call` entry, and then one `observation` for all of its calls. */

import { type Change, patch, set } from '../../json/patch.js';
import { parseExact, stringify, textOf } from '../../json/text.js';
import { asArray, asObject, asString, type Path } from '../../json/value.js';
import type { Message } from '../../model/transcript.js';
import { jsonOutput, readContent } from '../kit/content.js';
import { parseLiteral } from '../kit/python.js';
import { argumentsIn } from '../kit/tags.js';

const WHOLE: Path = [];
const VALUE: Path = ['value'];

export const isCallEntry = ({ from }: Message['raw']): boolean => /^function_call$/i.test(textOf(from));

export function readEntry(message: Message, previous: Message | undefined): void {
  if (isCallEntry(message.raw)) readCalls(message);
  else if (message.role === 'tool') readObservation(message, previous);
  else readContent(message, VALUE, message.raw.value);
}

function readCalls(message: Message): void {
  const { raw } = message;
  const value = typeof raw.value === 'string' ? parseLiteral(raw.value) : raw.value;
  const calls = asArray(value).length > 0 ? asArray(value) : [value];
  calls.forEach((call, index) => {
    const name = asString(asObject(call).name);
    const input = name === undefined ? textOf(raw.value) : argumentsIn(asObject(call));
    // The one observation answers the later calls too.
    message.parts.push({
      kind: 'call',
      message,
      path: WHOLE,
      raw,
      id: undefined,
      name: name ?? '',
      input,
      deferred: index > 0,
    });
  });
}

/** An observation that is a list with an element for each call holds one result for each. */
function readObservation(message: Message, previous: Message | undefined): void {
  const { raw } = message;
  const calls = previous?.parts.filter(({ kind }) => kind === 'call').length ?? 0;
  const list = calls > 1 ? asArray(parseExact(textOf(raw.value))) : [];
  const outputs =
    calls > 1 && list.length === calls
      ? list.map((output, index) => [['value', index], output] as const)
      : [[VALUE, raw.value] as const];
  for (const [path, output] of outputs) {
    const content = jsonOutput(message, path, output);
    message.parts.push({ kind: 'result', message, path: WHOLE, raw, id: undefined, content });
  }
}

/** Turns changes to the elements of an observation into one change to its text. */
export function finalizeObservation({ raw }: Message, changes: Change[]): Change[] {
  if (!changes.some(({ path }) => path[0] === 'value' && path.length === 2)) return changes;
  const { value } = patch({ value: parseExact(textOf(raw.value)) }, changes, new Map());
  return [set(VALUE, stringify(value))];
}
