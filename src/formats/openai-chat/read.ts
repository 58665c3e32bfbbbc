import { textOf } from '../../json/text.js';
import { asArray, asObject, asString, isObject, isPresent, type JsonObject, type Path } from '../../json/value.js';
import type { Call, Message, Part, Purpose, Reasoning } from '../../model/transcript.js';
import { otherPart, readBlock, readContent, readOutput, saysUnchanged } from '../kit/content.js';
import { idOf } from '../kit/messages.js';

const CONTENT: Path = ['content'];
const WHOLE: Path = [];
const REASONING_FIELDS = ['reasoning_content', 'reasoning'];

export function readParts(message: Message): void {
  const { raw, parts } = message;
  if (message.role === 'tool') {
    parts.push(readResult(message));
    return;
  }
  message.name = asString(raw.name);
  if (message.role === 'assistant') readReasoning(message);
  readContent(message, CONTENT, raw.content, readContentBlock);
  if (message.role !== 'assistant') return;
  if (typeof raw.refusal === 'string') readContent(message, ['refusal'], raw.refusal);
  if (isObject(raw.audio)) parts.push(otherPart(message, ['audio'], raw.audio, 'audio'));
  asArray(raw.tool_calls).forEach((call, index) => {
    parts.push(readCall(message, ['tool_calls', index], call));
  });
  if (isObject(raw.function_call)) {
    const legacy = raw.function_call;
    const call = callPart(message, ['function_call'], legacy, undefined, legacy, ['function_call', 'arguments']);
    parts.push({ ...call, pairingUnenforced: true });
  }
}

function readContentBlock(message: Message, path: Path, raw: unknown): Part {
  const block = asObject(raw);
  if (block.type !== 'thinking') return readBlock(message, path, raw);
  const text = asArray(block.thinking).map((piece) => asString(asObject(piece).text) ?? '');
  return { kind: 'reasoning', message, path, raw, text: asString(block.thinking) ?? text.join('') };
}

/** Reads a message's reasoning, for which compatible hosts each have a field of their own. */
function readReasoning(message: Message): void {
  const { raw, parts } = message;
  const list = isPresent(raw.thinking_blocks) ? 'thinking_blocks' : 'reasoning_details';
  const blocks = asArray(raw[list]);
  blocks.forEach((block, index) => {
    parts.push(signedReasoning(message, [list, index], asObject(block)));
  });
  // Beside such blocks, the plain field only repeats their text.
  if (blocks.length > 0) return;
  for (const field of REASONING_FIELDS) {
    const text = raw[field];
    if (typeof text === 'string' && text) parts.push({ kind: 'reasoning', message, path: [field], raw: text, text });
  }
}

function signedReasoning(message: Message, path: Path, block: JsonObject): Reasoning {
  const text = asString(block.text ?? block.thinking ?? block.summary) ?? '';
  const signature = asString(block.signature ?? block.data);
  const fromClaude = path[0] === 'thinking_blocks' || asString(block.format)?.startsWith('anthropic');
  return {
    kind: 'reasoning',
    message,
    path,
    raw: block,
    text,
    signature,
    bindsPrefix: Boolean(signature && fromClaude),
  };
}

function readCall(message: Message, path: Path, raw: unknown): Part {
  const call = asObject(raw);
  if (isObject(call.function)) {
    return callPart(message, path, raw, idOf(call.id), call.function, [...path, 'function', 'arguments']);
  }
  if (!isObject(call.custom)) return otherPart(message, path, raw, 'tool_call');
  const custom = callPart(message, path, raw, idOf(call.id), call.custom, [...path, 'custom', 'input']);
  return { ...custom, input: call.custom.input, freeform: true };
}

function callPart(
  message: Message,
  path: Path,
  raw: unknown,
  id: string | undefined,
  called: JsonObject,
  inputPath: Path,
): Call {
  return {
    kind: 'call',
    message,
    path,
    raw,
    id,
    name: asString(called.name) ?? '',
    input: called.arguments,
    inputPath,
  };
}

export const isLegacyResult = (raw: JsonObject): boolean =>
  raw.role !== 'tool' && raw.role !== 'assistant' && /^function$/i.test(textOf(raw.role));

function readResult(message: Message): Part {
  const { raw } = message;
  // SWE-agent answers with a list of one id.
  const id = idOf(raw.tool_call_id ?? asArray(raw.tool_call_ids)[0]);
  const content = readOutput(message, CONTENT, raw.content);
  const result = {
    kind: 'result',
    message,
    path: WHOLE,
    raw,
    id,
    name: asString(raw.name),
    content,
    unchanged: saysUnchanged(content),
  } as const;
  return isLegacyResult(raw) ? { ...result, id: undefined, namePath: ['name'], pairingUnenforced: true } : result;
}

export function purposeOf(body: JsonObject, messages: Message[]): Purpose {
  if (typeof body.model === 'string') return 'request';
  if (messages.at(-1)?.role !== 'assistant') return 'log';
  const teaches =
    isPresent(body.tools) || isPresent(body.functions) || messages.some(({ raw }) => isPresent(raw.weight));
  return teaches ? 'training' : 'log';
}
