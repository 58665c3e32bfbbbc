// How the time of each operation grows with the length of one conversation.
import { audit, collapse, pack, stats, validate } from '../dist/index.js';
import { figure, report, times, whole } from './figures/report.mjs';
import { cpuTime, inTurns } from './measure.mjs';

const [SHORT, LONG] = [5000, 50_000];

function loopOf(messages) {
  const round = (_, at) => [
    {
      role: 'assistant',
      tool_calls: [{ id: `c${at}`, type: 'function', function: { name: 'read', arguments: '{"file":1}' } }],
    },
    { role: 'tool', tool_call_id: `c${at}`, content: 'line of text '.repeat(30) },
  ];
  return [{ role: 'user', content: 'Go.' }, ...Array.from({ length: messages / 2 }, round).flat()];
}

/** Each takes a history, and returns the work to time. */
const WORK = {
  '`validate`': (history) => () => validate(history),
  '`pack` to a quarter': (history) => {
    const budget = Math.floor(stats(history).tokens / 4);
    return () => pack(history, { budget });
  },
  '`collapse`': (history) => () => collapse(history),
  '`collapse`, dropping calls': (history) => () =>
    collapse(history, { superseded: true, dropCalls: true, readOnly: 'read' }),
  '`audit` with a report': (against) => {
    const { output, edits } = collapse(against);
    return () => audit(output, { against, report: edits });
  },
};

const rows = [];
for (const [name, prepare] of Object.entries(WORK)) {
  // The short history is worked on more often, so that both sizes pay alike for compiling and for collecting garbage.
  const measures = [SHORT, LONG].map((length) => {
    const [work, repeats] = [prepare(loopOf(length)), LONG / length];
    return async () => {
      globalThis.gc();
      const total = await cpuTime(() => {
        for (let repeat = 0; repeat < repeats; repeat++) work();
      });
      return total / repeats;
    };
  });
  await measures[0]();
  const [short, long] = await inTurns(3, measures);
  rows.push({
    Work: name,
    [`${whole(SHORT)} messages`]: figure(short, 'ms'),
    [`${whole(LONG)} messages`]: figure(long, 'ms'),
    Growth: times(long / short),
  });
}

await report({
  title: 'Growth with the length of a conversation',
  blocks: [
    `The library works on one generated tool loop that repeats the same call throughout. The figures are median
    processor times of three runs, and growth in proportion would be ${LONG / SHORT}×.`,
    rows,
  ],
});
