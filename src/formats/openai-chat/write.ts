/** The changes to Chat messages that some hosts' rules ask for. */
import { asObject, valueAt } from '../../json/value.js';
import { drop, type Edit, setField } from '../../model/edits.js';
import { isNote } from '../../model/notes.js';
import type { Call, Message } from '../../model/transcript.js';
import { textBlock } from '../kit/content.js';

const SIGNATURE = ['extra_content', 'google', 'thought_signature'];

/** Google's endpoint has a field for the signature. Gateways carry it in the id, in a field of their own or in reasoning. */
export function signCall(call: Call, signature: string): Edit[] {
  const { raw, id, message } = call;
  const isSigned =
    valueAt(raw, SIGNATURE) ||
    valueAt(raw, ['provider_specific_fields', 'thought_signature']) ||
    id?.includes('__thought__') ||
    message.parts.some((part) => part.kind === 'reasoning' && part.signature);
  if (isSigned || id === undefined) return [];
  const extra = asObject(asObject(raw).extra_content);
  return [
    setField(call, [...call.path, 'extra_content'], {
      ...extra,
      google: { ...asObject(extra.google), thought_signature: signature },
    }),
  ];
}

/** Joins a run of messages into its last, since only that may hold calls. The others must be nothing but a role and content. */
export function join(run: readonly Message[]): Edit[] {
  const earlier = run.slice(0, -1);
  if (run.some(({ name }) => name) || earlier.some(({ raw }) => Object.keys(raw).length > 2 || !raw.content)) return [];
  const blocks = run.flatMap(({ raw: { content } }) => content || []);
  // A note of ours is known by how its block begins, so it keeps a block of its own.
  const isPlain = blocks.every((block) => typeof block === 'string' && !isNote(block));
  const content = isPlain
    ? blocks.join('\n\n')
    : blocks.map((block) => (typeof block === 'string' ? textBlock(block) : block));
  const carries = run.flatMap(({ parts }) => parts);
  return [...earlier.map(drop), { ...setField(run.at(-1), ['content'], content), carries }];
}
