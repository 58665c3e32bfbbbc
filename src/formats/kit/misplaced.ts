/**
 * A format's table of fields does not say which field belongs on which block, or in which shape. So a result with its
 * output under `text`, or a message whose `parts` is no list, would pass for empty. This finds what such a thing holds.
 */
import { isContainer, isObject, type JsonObject, type Path, pointerOf } from '../../json/value.js';
import type { Fields, FieldTable } from '../../model/format.js';
import type { Message, Part } from '../../model/transcript.js';

/** The keys under which any format keeps what a message says, what a call is given, or what a result holds. */
const PAYLOAD_KEY = /^(content|text|parts|input|args|arguments|parameters|output|result|response)$/;
const LABEL_KEY = /^(type|id|name|status)$/;

/** Adds to `message.unread` the payload of the message, or of a call or a result in it, that was read as empty. */
export function accountForMisplaced(message: Message, fields: Fields): void {
  const { raw, parts } = message;
  if (parts.length === 0) addPayloads(message, raw, [], fields.message, false);
  for (let index = 0; index < parts.length; index++) {
    const part = parts[index] as Part;
    if (!isEmpty(part) || !isObject(part.raw)) continue;
    // A call and its result may be one block, whose payload is then the other half's.
    if (parts[index + 1]?.raw === part.raw || parts[index - 1]?.raw === part.raw) continue;
    // A call that was read pairs as it is. With its name beside it, its own payload would pass for another call.
    const holder = part.kind === 'call' ? { ...part.raw, name: undefined } : part.raw;
    addPayloads(message, holder, part.path, part.path.length === 0 ? fields.message : fields.block, true);
  }
}

const isEmpty = (part: Part): boolean =>
  part.kind === 'call' ? part.input === undefined : part.kind === 'result' && part.content.length === 0;

/** The adapter has been through a message's own lists, and left out on purpose what it skipped. Those of a part it has not. */
function addPayloads(message: Message, holder: JsonObject, base: Path, table: FieldTable, isPart: boolean): void {
  for (const [key, value] of Object.entries(holder)) {
    const path = [...base, key];
    const use = table.get(key);
    if (isObject(value) && (use === 'nested' || (use !== undefined && use !== 'known' && !PAYLOAD_KEY.test(key)))) {
      addPayloads(message, value, path, table, isPart);
    } else if (PAYLOAD_KEY.test(key) && (isPart || !Array.isArray(value)) && holdsData(value)) {
      const isListed = message.unread?.some((field) => `${pointerOf(path)}/`.startsWith(`${pointerOf(field.path)}/`));
      if (!isListed) message.unread = [...(message.unread ?? []), { path, value, holder }];
    }
  }
}

/** An empty output may still have a wrapper, as in `{type: 'text', value: ''}`. */
function holdsData(value: unknown): boolean {
  if (!isContainer(value)) return value !== undefined && value !== null && value !== '';
  return Object.entries(value).some(([key, inner]) => !LABEL_KEY.test(key) && holdsData(inner));
}
