import { drop } from '../../model/edits.js';
import { contentText, isBlank, isNote, isPlaceholder, isStub, resultText } from '../../model/notes.js';
import type { Exchange } from '../../model/pairing.js';
import { defineRule } from '../../model/rule.js';
import type { Result } from '../../model/transcript.js';
import { lazy } from '../../util/collections.js';
import { calling, chatCall, tool, user } from '../examples.js';
import { demote, named, runEnds, unreadTextsIn } from '../fixes.js';

export const duplicateResult = defineRule({
  name: 'duplicate-result',
  severity: { default: 'error', apis: { chat: 'error', anthropic: 'error', gemini: 'error', bedrock: 'error' } },
  summary: 'A call has more than one result, often a placeholder and then the real one.',
  remedy:
    "Keeps the first result that does not read like a placeholder. An equal copy, or convopack's own stub, is dropped; any other result becomes user text.",
  refusals: {
    chat: "Duplicate value for 'tool_call_id' of '…', in messages[…] and messages[…].",
    anthropic: 'each tool_use must have a single result. Found multiple `tool_result` blocks with id: …',
    responses: 'Duplicate function_call_output for call_id',
    bedrock: 'The toolResult blocks at messages.….content contain duplicate Ids',
  },
  recognizedBy: [
    /duplicate value for tool_call_id|must have a single result|multiple tool_result blocks|duplicate (function_call_output|tool.results?)|toolresult blocks.{0,60}duplicate/,
  ],
  sources: ['agno-agi/agno#5116', 'QwenLM/qwen-code#8163'],
  example: { broken: [user(), calling(chatCall('t1')), tool('t1', 'Interrupted: no result.'), tool('t1')] },
  needs: 'mispairing',
  check({ transcript, pairing }, report) {
    const ends = lazy(() => runEnds(transcript));
    for (const exchange of pairing.exchanges) {
      if (exchange.duplicates.length === 0) continue;
      const { call } = exchange;
      const { surplus } = chooseResult(exchange);
      for (const [at, isExpendable] of surplus) {
        report({
          at,
          tool: call.name,
          message: `${named(call)} has ${surplus.size + 1} results`,
          warnOnly: at.pairingUnenforced && (isExpendable || isPlaceholder(at)),
          fix: () => (isExpendable ? [drop(at)] : demote(at, ends())),
        });
      }
    }
  },
});

/**
 * Chooses the final result that stays with a call, and says of each other whether deleting it would lose nothing. The
 * wording of a result only guides the choice. That is a guess, so it never makes a result expendable.
 */
export function chooseResult({ result, updates, duplicates }: Exchange): {
  kept?: Result;
  surplus: Map<Result, boolean>;
} {
  const rivals = [updates.at(-1) ?? result ?? [], duplicates].flat();
  const kept = rivals.find((rival) => !isPlaceholder(rival)) ?? rivals.find(saysAnything) ?? rivals[0];
  const seen = new Set([kept && contentOf(kept)]);
  const surplus = new Map<Result, boolean>();
  for (const rival of rivals) {
    if (rival === kept) continue;
    surplus.set(rival, seen.has(contentOf(rival)) || isStub(rival) || rival.server === true);
    seen.add(contentOf(rival));
  }
  return { kept, surplus };
}

const saysAnything = (result: Result): boolean => !isBlank(resultText(result)) && !isNote(resultText(result));

const contentOf = (result: Result): string =>
  JSON.stringify([Boolean(result.isError), result.failure, result.content.map(contentText), unreadTextsIn(result)]);
