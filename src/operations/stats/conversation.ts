/** Where the tokens of one conversation go. */

import type { TokenCounter } from '../../model/counter.js';
import { hasFailed } from '../../model/notes.js';
import { resultsOf } from '../../model/pairing.js';
import type { Revision } from '../../model/revision.js';
import { allMessages, type Part, type Result } from '../../model/transcript.js';
import { addUnreadNames } from '../../model/unread.js';
import { increase } from '../../util/collections.js';
import { addCharge, chargesIn } from './spending.js';
import { addFields, keepLargest, keepLongest, LARGEST, type Tally, toolRow } from './tally.js';

const UNKNOWN_TOOL = '(unknown)';
const KINDS = {
  text: 'text',
  call: 'arguments',
  result: 'results',
  reasoning: 'reasoning',
  media: 'media',
  other: 'other',
} as const;

/** `afterMessage` is called as soon as the tally holds each message, with its place among `allMessages`. */
export function countConversation(
  tally: Tally,
  revision: Revision,
  counter: TokenCounter,
  afterMessage?: (index: number) => void,
): void {
  const { transcript, pairing } = revision;
  const { counts, byKind, byRole } = tally;
  const toolOf = new Map<Part, string>();
  for (const exchange of pairing.exchanges)
    for (const result of resultsOf(exchange)) toolOf.set(result, exchange.call.name);

  const countResult = (result: Result, tokens: number): void => {
    const tool = toolOf.get(result) ?? result.name ?? UNKNOWN_TOOL;
    const row = toolRow(tally, tool);
    counts.toolResults++;
    row.results++;
    row.tokens += tokens;
    if (hasFailed(result)) row.errors++;
    if (tokens > (tally.largestResults[LARGEST - 1]?.tokens ?? -1)) {
      keepLargest(tally, [{ tool, callId: result.id, tokens, ...revision.positionOf(result) }]);
    }
  };
  const countPart = (part: Part): number => {
    const tokens = counter.part(part);
    const media = part.kind === 'result' ? mediaIn(part, counter) : 0;
    byKind[KINDS[part.kind]] += tokens - media;
    byKind.media += media;
    // Results count for the tool in every format, whichever role carries them.
    byRole[part.kind === 'result' ? 'tool' : part.message.role] += tokens;
    if (part.kind === 'result') countResult(part, tokens);
    else if (part.kind === 'call') {
      const row = toolRow(tally, part.name || UNKNOWN_TOOL);
      counts.toolCalls++;
      row.calls++;
      row.tokens += tokens;
    }
    return tokens;
  };

  const before = counter.render(transcript) && { ...byKind };
  const definitions = counter.tools(transcript);
  byKind.toolDefinitions += definitions;
  byKind.framing += counter.perRequest;
  let size = definitions + counter.perRequest;
  let growth: number[] = [];
  for (const message of allMessages(transcript)) {
    const framing = counter.framing(message);
    const unread = counter.unread(message);
    byKind.framing += framing - unread;
    byKind.other += unread;
    byRole[message.role] += framing;
    size += framing;
    for (const part of message.parts) size += countPart(part);
    afterMessage?.(growth.length);
    growth.push(size);
  }

  if (before) {
    const total = counter.total(transcript);
    reconcile(byKind, before, total - size);
    growth = growth.map((tokens) => Math.round((tokens * total) / (size || 1)));
    size = total;
  }

  addUnreadNames(tally.unread, transcript);
  if (transcript.ofSubagents) addFields(tally.ofSubagents, transcript.ofSubagents());
  counts.conversations++;
  counts.messages += transcript.messages.length;
  counts.tokens += size;
  tally.estimated ||= !counter.isExact(transcript);
  increase(tally.sizes, size);
  keepLongest(tally, growth);
  for (const charge of chargesIn(revision)) addCharge(tally.charges, charge);
  const logged = transcript.loggedContext?.()?.tokens;
  if (logged) addFields(tally.loggedContext, { conversations: 1, logged, counted: size });
}

/** What a chat template is likeliest to leave out comes first. */
const LEFT_OUT = ['reasoning', 'other', 'framing', 'arguments', 'results', 'toolDefinitions', 'text'] as const;

/** Makes the kinds add up to what a chat template rendered. `before` is what they were without this conversation. */
function reconcile(byKind: Tally['byKind'], before: Tally['byKind'], difference: number): void {
  byKind.framing += Math.max(0, difference);
  let surplus = Math.max(0, -difference);
  for (const kind of LEFT_OUT) {
    const taken = Math.min(surplus, byKind[kind] - before[kind]);
    byKind[kind] -= taken;
    surplus -= taken;
  }
}

function mediaIn({ content }: Result, counter: TokenCounter): number {
  let tokens = 0;
  for (const part of content) if (part.kind === 'media') tokens += counter.part(part);
  return tokens;
}
