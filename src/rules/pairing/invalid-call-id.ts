import type { ActiveHost, Host } from '../../model/host.js';
import { hasNumericId, idSource, rename } from '../../model/ids.js';
import { resultsOf } from '../../model/pairing.js';
import { defineRule } from '../../model/rule.js';
import { HOSTS } from '../../targets/hosts.js';
import { lazy } from '../../util/collections.js';
import { assistant, toolResult, toolUse, user } from '../examples.js';
import { named } from '../fixes.js';

const NUMBER = /^-?\d/;

export const invalidCallId = defineRule({
  name: 'invalid-call-id',
  severity: { default: 'error', apis: { chat: 'error', responses: 'error', anthropic: 'error', bedrock: 'error' } },
  summary:
    "A call's id is a number, is too long for the provider, or has characters that it refuses. Ids from another provider often do.",
  remedy: 'Gives the call and its result a new id of nine letters and digits, which every provider takes.',
  refusals: {
    anthropic: 'tool_use.id: String should match pattern',
    chat: "Invalid 'messages[…].tool_calls[…].id': string too long.",
  },
  alsoKnownAs: [
    'Tool call id was … but must be a-z, A-Z, 0-9, with a length of 9.',
    "Invalid 'input[…].call_id': string too long.",
  ],
  recognizedBy: [
    /(\btool_use\.id|tool_use_id|tooluseid|call_id|tool_calls\[\d+\]\.id)\b.{0,40}(pattern|too long|constraint|at most|valid string)|tool call id was .{0,200}but must be|tool call ids should be alphanumeric/,
  ],
  sources: [
    'maximhq/bifrost#5097',
    'decolua/9router#3167',
    'diegosouzapw/OmniRoute#4317',
    'run-llama/llama_index#22775',
  ],
  example: { broken: [user(), assistant([toolUse('functions.tide:0')]), user([toolResult('functions.tide:0')])] },
  needs: 'calls',
  check({ transcript, pairing, idLimits, model, hosts }, report) {
    const fresh = lazy(() => idSource(transcript));
    for (const exchange of pairing.exchanges) {
      const { call } = exchange;
      const { id } = call;
      // The provider chose a server call's id, and may look it up.
      if (!id || call.server) continue;
      const numbered = NUMBER.test(id) && [call, ...resultsOf(exchange)].find((half) => hasNumericId(half, transcript));
      if (numbered) {
        report({
          at: numbered,
          message: `the id of ${named(numbered)} must be a string`,
          fix: () => rename(exchange, fresh()(id)),
        });
        continue;
      }
      const broken = idLimits.filter(
        ({ pattern, family }) => !pattern.test(id) && (!family || family === model?.family),
      );
      const limit = broken.find(({ warnOnly }) => !warnOnly) ?? broken[0];
      if (!limit || isOwn(id, hosts)) continue;
      report({
        at: call,
        message: `the id of ${named(call)} must be ${limit.demand}`,
        refusal: limit.refusal,
        warnOnly: limit.warnOnly,
        fix: () => rename(exchange, fresh()(id)),
      });
    }
  },
});

/** Whether the host that will read an id wrote it. Where the host is only a guess, any host's own id is left alone. */
function isOwn(id: string, hosts: readonly ActiveHost[]): boolean {
  const isGuess = hosts.every(({ sure, api }) => !sure && api === 'chat');
  const wrote = ({ ownIds }: Host): boolean => ownIds?.test(id) === true;
  return hosts.length > 0 && (isGuess ? Object.values(HOSTS).some(wrote) : hosts.every(wrote));
}
