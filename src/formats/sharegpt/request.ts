import { stringify } from '../../json/text.js';
import type { JsonObject } from '../../json/value.js';
import { type RequestBuilder, textsOf } from '../../model/request.js';
import { joined, joinText, resultTextOf, systemText, UNHOSTED } from '../kit/request.js';

const entry = (from: string, value: string): JsonObject => ({ from, value });

/** Parallel calls share one entry, as a list, and so do their results. */
export const sharegptRequest: RequestBuilder = {
  ...UNHOSTED,
  history: 'conversations',

  flagsErrors: false,
  mediaInResults: false,
  takes: () => false,
  join: (last, next) =>
    last.from === next.from && (last.from === 'human' || last.from === 'gpt') && joinText(last, next, 'value'),
  input: ({ content }) => entry('human', joined(textsOf(content))),
  turn({ content, calls }, answered) {
    const invocations = calls.map(({ name, input }) => ({ name, arguments: input }));
    const results = answered.map(({ result }) => resultTextOf(result));
    return [
      ...(content.length > 0 ? [entry('gpt', joined(content))] : []),
      ...(invocations.length > 0
        ? [entry('function_call', stringify(invocations.length > 1 ? invocations : invocations[0]))]
        : []),
      ...(results.length > 0
        ? [entry('observation', invocations.length > 1 ? stringify(results) : results.join(''))]
        : []),
    ];
  },
  body: ({ system, tools }, conversations) => ({
    conversations,
    system: systemText(system),
    tools: tools.length > 0 ? stringify(tools) : undefined,
  }),
};
