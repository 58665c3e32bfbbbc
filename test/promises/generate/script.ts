/**
 * Sound conversations, in no format yet: entries of `{role, items}`. Every piece of content carries a marker, by which
 * it is followed through an edit and recognised if it leaks. A call and its result have the same number.
 */
import fc from 'fast-check';

/** Y system, Q question, A answer, C call, R result, T thinking, S what the server ran, M media. */
export const marker = (kind, number) => `SECRET${kind}${number}X`;

const FILLERS = ['tide at Brest ', 'é"\\\n潮汐 🌊 ', '``` fenced ``` ', '{"a":[1,2]} \u2028'];
const rarely = fc.nat(4).map((roll) => roll === 4);
const filler = fc
  .tuple(fc.constantFrom(...FILLERS), fc.constantFrom(0, 1, 2, 6, 40))
  .map(([words, times]) => ` ${words.repeat(times)}.`);

/** Arguments that look like a message or a history, as those of a tool that talks to another agent do. */
const ASKED = { role: 'user', content: 'Look it up.' };
const QUOTED = [ASKED, { messages: [ASKED] }];

const call = fc.record({
  name: fc.constantFrom('read_file', 'search', 'write_file'),
  filler,
  image: rarely,
  failed: rarely,
  structured: rarely,
  repeats: rarely,
  quoted: fc.constantFrom(...Array(6).fill({}), ...QUOTED),
});
const step = fc.record({
  thinks: rarely,
  speaks: fc.boolean(),
  searches: rarely,
  calls: fc.array(call, { minLength: 1, maxLength: 3 }),
  reversed: rarely,
});
const turn = fc.record({
  filler,
  image: rarely,
  joined: fc.boolean(),
  reminded: rarely,
  steps: fc.array(step, { maxLength: 3 }),
  answered: fc.nat(3).map(Boolean),
  thinks: rarely,
});

export const plans = fc.record({
  system: fc.boolean(),
  reusesIds: rarely,
  turns: fc.array(turn, { minLength: 1, maxLength: 4 }),
});

/** `can` says what the format is able to spell. */
export function scriptOf(plan, can, endsOnUser) {
  let serial = 0;
  const made = [];
  const entries = [];
  const text = (kind, tail = '') => ({ kind: 'text', text: marker(kind, ++serial) + tail });
  const image = () => ({ kind: 'image', url: `https://example.com/${marker('M', ++serial)}.png` });
  const thinking = (wanted) =>
    wanted && can.think ? [{ ...text('T'), kind: 'thinking', seal: `c2VhbA${serial}` }] : [];

  const exchange = (wanted, place) => {
    const key = ++serial;
    const { name, number, quoted, ...output } = (wanted.repeats && made.at(-1)) || {
      name: wanted.name,
      number: key,
      quoted: wanted.quoted,
      text: marker('R', key) + wanted.filler,
      image: wanted.image && can.returnImages ? image() : undefined,
      failed: wanted.failed && !wanted.image,
      structured: wanted.structured,
    };
    made.push({ name, number, quoted, ...output });
    const id = `call_${plan.reusesIds && can.reuseIds !== false ? place : key}`;
    return [
      { kind: 'call', key, id, name, input: { path: marker('C', number), ...quoted } },
      { kind: 'result', key, id, name, ...output },
    ];
  };

  const addStep = ({ thinks, speaks, searches, calls, reversed }) => {
    const items = [...thinking(thinks), ...(speaks ? [text('A')] : [])];
    if (searches && can.search) {
      const search = { key: ++serial, id: `srvtoolu_${serial}`, name: 'web_search', server: true };
      items.push({ ...search, kind: 'call', input: { query: marker('S', serial) } });
      items.push({ ...search, kind: 'result', text: marker('S', ++serial) });
    }
    const pairs = calls.slice(0, can.parallel === false ? 1 : undefined).map(exchange);
    const results = pairs.map(([, result]) => result);
    entries.push({ role: 'assistant', items: [...items, ...pairs.map(([call]) => call)] });
    entries.push({ role: 'tool', items: reversed && can.ids !== false ? results.reverse() : results });
  };

  if (plan.system) entries.push({ role: 'system', items: [text('Y')] });
  for (const each of plan.turns) {
    const items = [text('Q', each.filler), ...(each.image && can.showImages !== false ? [image()] : [])];
    entries.push({ role: 'user', items, joined: each.joined });
    if (each.reminded && can.remind) entries.push({ role: 'system', items: [text('Y')], late: true });
    each.steps.forEach(addStep);
    const answers = each.answered || can.alternate || entries.at(-1).late;
    if (answers && !(endsOnUser && each === plan.turns.at(-1))) {
      entries.push({ role: 'assistant', items: [...thinking(each.thinks), text('A', each.filler)] });
    }
  }
  return entries;
}
