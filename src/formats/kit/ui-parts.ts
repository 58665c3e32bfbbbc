/** The parts of the AI SDK's messages, which Mastra stores too. */
import { type Change, remove } from '../../json/patch.js';
import { textOf } from '../../json/text.js';
import { asArray, asObject, asString, type Path, pointerOf, valueAt } from '../../json/value.js';
import type { Placed } from '../../model/format.js';
import type { Message, Reasoning } from '../../model/transcript.js';

/** Reads a reasoning part. Its signature is among the options of the provider that made it. */
export function readReasoning(message: Message, path: Path, raw: unknown): Reasoning {
  const part = asObject(raw);
  const { anthropic, bedrock, openai, google } = asObject(part.providerOptions ?? part.providerMetadata);
  const claude = asObject(anthropic ?? bedrock);
  const byClaude = asString(claude.signature ?? claude.redactedData ?? part.signature ?? part.data);
  const signature =
    byClaude ?? asString(asObject(openai).reasoningEncryptedContent ?? asObject(google).thoughtSignature);
  return {
    kind: 'reasoning',
    message,
    path,
    raw,
    text: asString(part.text) ?? '',
    signature,
    bindsPrefix: Boolean(byClaude),
  };
}

/** Ends the wait of every call before the last message, since an approval is awaited only until somebody speaks. */
export function endApprovals(messages: readonly Message[]): void {
  for (const { parts } of messages.slice(0, -1))
    for (const part of parts) if (part.kind === 'call') part.deferred = false;
}

/** When nothing that is sent is left of a step, its marker and its display parts go too. */
export function removeEmptySteps({ raw }: Message, changes: Change[], list: Path, unsent: RegExp): Change[] {
  const removed = new Set(
    changes.flatMap(({ op, path }) =>
      op === 'remove' && pointerOf(path.slice(0, -1)) === pointerOf(list) ? path.slice(-1) : [],
    ),
  );
  const steps: { index: number; sent: boolean }[][] = [[]];
  asArray(valueAt(raw, list)).forEach((part, index) => {
    const { type } = asObject(part);
    if (type === 'step-start') steps.push([]);
    steps.at(-1)?.push({ index, sent: !unsent.test(textOf(type)) });
  });
  const emptied = steps.filter(
    (step) => step.some(({ sent }) => sent) && step.every(({ index, sent }) => !sent || removed.has(index)),
  );
  return [...changes, ...emptied.flat().map(({ index }) => remove([...list, index]))];
}

/** Clients key their lists by a message's id, so each new message gets one of its own. */
export function withIds(sequence: readonly Placed[]): Placed[] {
  const taken = new Set(sequence.map(({ raw }) => raw.id));
  let serial = 0;
  const fresh = (): string => {
    do serial++;
    while (taken.has(`convopack-${serial}`));
    return `convopack-${serial}`;
  };
  return sequence.map((placed) => (placed.source ? placed : { raw: { id: fresh(), ...placed.raw } }));
}
