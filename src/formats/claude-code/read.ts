import { textOf } from '../../json/text.js';
import { asArray, asObject, asString, type JsonObject, type Path } from '../../json/value.js';
import type { Message, Site, Transcript, Usage } from '../../transcript/model.js';
import { readAnthropicBlock } from '../anthropic/blocks.js';
import { otherPart, readContent, textPart } from '../common/content.js';
import { newMessage } from '../common/messages.js';
import { readTool } from '../common/tools.js';
import { numberIn, preambleOf, recordsOf } from '../session/records.js';
import { branchOf } from './branch.js';
import { isSynthetic } from './records.js';

const CONTENT: Path = ['message', 'content'];
const WHOLE: Path = [];
/** How the text begins in the `user` records that the client writes by itself. */
const CLIENT_TEXT =
  /^\s*(<(local-command-|command-name>|bash-std|task-notification|system-reminder)|\[Request interrupted by user)/;
/** Older clients did not record how an attachment was rendered. These were not sent. */
const UNSENT_ATTACHMENTS =
  /^(hook_(success|cancelled|non_blocking_error|permission_decision)|command_permissions|prompt_snapshot|session_context|thinking_stripped)$/;

export function readSession(site: Site): Omit<Transcript, 'format'> {
  const records = recordsOf(site);
  const { chain, defects, late } = branchOf(records);
  const recordsRendering = records.some((record) => 'rendered' in record);
  const messages: Message[] = [];
  const answered = new Set<string | undefined>();
  for (const { slot } of chain) {
    const record = records[slot] ?? {};
    const message = newMessage(messages.length, record.type === 'assistant' ? 'assistant' : 'user', [slot], record);
    if (record.type === 'attachment') readAttachment(message, recordsRendering);
    else if (record.type === 'user' || (record.type === 'assistant' && !record.isApiErrorMessage)) readTurn(message);
    for (const part of message.parts) {
      if (part.kind === 'call') answered.delete(part.id);
      if (part.kind !== 'result') continue;
      // The client keeps the first of two results, and moves a late one up.
      part.lenient = late.has(slot) || answered.has(part.id);
      answered.add(part.id);
    }
    if (message.parts.length > 0) messages.push(message);
  }

  const snapshots = chain
    .map(({ slot }) => slot)
    .filter((slot) => asObject(records[slot]?.attachment).type === 'prompt_snapshot');
  const listIn = (field: string): (readonly [Path, unknown])[] => {
    const slot = snapshots.findLast((each) => field in asObject(records[each]?.attachment)) ?? -1;
    return asArray(asObject(records[slot]?.attachment)[field]).map((value, index) => [
      [slot, 'attachment', field, index],
      value,
    ]);
  };
  const lastReply = messages.findLast(({ role, raw }) => role === 'assistant' && !isSynthetic(raw));
  return {
    ...site,
    messages,
    preamble: preambleOf(site, listIn('systemPrompt')),
    tools: listIn('tools').map(([path, tool]) =>
      asObject(tool).schema ? readTool(asObject(tool).schema, [...path, 'schema']) : readTool(tool, path),
    ),
    model: asString(asObject(lastReply?.raw.message).model),
    purpose: 'log',
    defects,
    usage: () => records.flatMap(usageOf),
  };
}

function readTurn(message: Message): void {
  const { raw, parts } = message;
  readContent(message, CONTENT, asObject(raw.message).content, readAnthropicBlock);
  if (message.role !== 'user') return;
  // The client sends a record's results first, whatever their order in it.
  if (parts.length > 1) parts.sort((a, b) => Number(b.kind === 'result') - Number(a.kind === 'result'));
  const isClients = parts.every((part) => part.kind === 'text' && CLIENT_TEXT.test(part.text.slice(0, 100)));
  message.injected = raw.isMeta === true || isClients || parts[0]?.kind === 'result';
}

function readAttachment(message: Message, recordsRendering: boolean): void {
  const { rendered, attachment } = message.raw;
  const { type } = asObject(attachment);
  message.injected = type !== 'queued_command';
  asArray(rendered).forEach((piece, index) => {
    readContent(message, ['rendered', index, 'content'], asObject(piece).content);
  });
  if (recordsRendering || UNSENT_ATTACHMENTS.test(textOf(type))) return;
  const { content, prompt = content } = asObject(attachment);
  const part =
    typeof prompt === 'string' && prompt
      ? textPart(message, WHOLE, prompt, prompt)
      : otherPart(message, WHOLE, attachment, type);
  message.parts.push(part);
}

/** Every record of a reply repeats its usage. They share an id, under which the last one counts. */
function usageOf(record: JsonObject): Usage[] {
  const { id, model, usage } = asObject(record.message);
  if (record.type !== 'assistant' || isSynthetic(record) || !usage) return [];
  const tokens = asObject(usage);
  return [
    {
      response: textOf(id ?? record.uuid),
      model: textOf(model),
      input: numberIn(tokens.input_tokens),
      output: numberIn(tokens.output_tokens),
      cacheRead: numberIn(tokens.cache_read_input_tokens),
      cacheWrite: numberIn(tokens.cache_creation_input_tokens),
    },
  ];
}
