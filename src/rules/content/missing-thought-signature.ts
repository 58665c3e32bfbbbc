import { NO_SIGNATURE } from '../../model/notes.js';
import type { Revision } from '../../model/revision.js';
import { defineRule } from '../../model/rule.js';
import type { Transcript } from '../../model/transcript.js';
import { sum } from '../../util/collections.js';
import { contents, functionCall, functionResponse, modelParts, userParts } from '../examples.js';
import { named } from '../fixes.js';

export const missingThoughtSignature = defineRule({
  name: 'missing-thought-signature',
  severity: { hosts: { gemini: 'error', vertex: 'error' }, portable: false },
  summary:
    "The first call of a step in the current turn has no thought signature. Gemini 3 and later refuse that, through Google's Chat endpoint too. It is a warning with no model named, or behind a gateway, which may add one.",
  remedy:
    'Gives it the value that Google provides for calls made by another model, `skip_thought_signature_validator`.',
  refusals: {
    gemini: 'Function call is missing a thought_signature in functionCall parts.',
    chat: 'Function call is missing a thought_signature in functionCall parts.',
  },
  recognizedBy: [/missing (a |the )?thought.?signature|thought.?signature.{0,20}(missing|required)/],
  sources: ['https://ai.google.dev/gemini-api/docs/thought-signatures', 'tinyhumansai/openhuman#3548'],
  example: {
    broken: contents(
      [userParts(), modelParts(functionCall()), userParts(functionResponse())],
      'gemini-3-flash-preview',
    ),
  },
  check({ revision, transcript, pairing, model, options }, report) {
    const { messages, purpose, format } = transcript;
    const sign = format.write?.signCall;
    if (!sign || (model?.family === 'gemini' && model.signsCalls === false)) return;
    if (purpose !== 'request' && !(model?.signsCalls && hasLostSignatures(revision))) return;
    const viaGateway =
      format.api !== 'gemini' && !options.target && /^(?!models\/).*\//.test(options.model ?? transcript.model ?? '');
    const opening = messages.findLastIndex(
      ({ role, parts }) => role === 'user' && parts.some(({ kind }) => kind !== 'result'),
    );
    for (const { first, exchanges } of pairing.turns) {
      const call = exchanges.find(({ call }) => !call.server)?.call;
      const edits = call && first.index >= opening ? sign(call, NO_SIGNATURE) : [];
      if (!call || edits.length === 0) continue;
      report({
        at: call,
        message: `${named(call)} is in the current turn and has no thought signature`,
        warnOnly: !model?.signsCalls || viaGateway,
        fix: () => edits,
      });
    }
  },
});

/** A log need not hold signatures. One that did could have been sent, and an edit must not end that. */
function hasLostSignatures({ original, transcript }: Revision): boolean {
  return transcript !== original && transcript.purpose === 'log' && signaturesIn(transcript) < signaturesIn(original);
}

const signaturesIn = ({ messages }: Transcript): number =>
  sum(messages, ({ parts }) => parts.filter((part) => part.kind === 'reasoning' && part.signature).length);
