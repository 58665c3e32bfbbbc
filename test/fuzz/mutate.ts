/** Seeded damage to the bytes of a file, or to the values in it. */

/** `random(n)` is a whole number below `n`. */
export function randomFrom(seed) {
  let state = Math.imul(seed, 0x9e3779b1) | 1;
  return (limit) => {
    state ^= state << 13;
    state ^= state >>> 17;
    state ^= state << 5;
    return Math.floor(((state >>> 0) / 2 ** 32) * limit);
  };
}

const ODD_VALUES = [
  null,
  '',
  ' ',
  0,
  -1,
  1e21,
  true,
  [],
  {},
  [null],
  [[]],
  [{}],
  '__proto__',
  '\ud83c',
  '{"a":',
  { toString: 1 },
];
const ODD_BYTES = [...'\0\n\r"\\{}[],: \xff', 'NaN', '\\ud800', '\xef\xbb\xbf'];

/** Every holder and key within a value. */
function slotsIn(holder, slots = []) {
  for (const [key, child] of Object.entries(holder)) {
    slots.push({ holder, key });
    if (typeof child === 'object' && child !== null) slotsIn(child, slots);
  }
  return slots;
}

const FIELD = { enumerable: true, writable: true, configurable: true };
const put = (holder, key, value) => Object.defineProperty(holder, key, { ...FIELD, value: structuredClone(value) });

/** `donor` is another place, in this file or in another. */
const VALUE_MUTATIONS = [
  ({ holder, key }, _, pick) => put(holder, key, pick(ODD_VALUES)),
  ({ holder, key }) => (Array.isArray(holder) ? holder.splice(key, 1) : delete holder[key]),
  ({ holder, key }, donor) => put(holder, key, donor.holder[donor.key]),
  ({ holder, key }) => put(holder, key, [holder[key]]),
  ({ holder, key }) => put(holder, key, JSON.stringify(holder[key])),
  ({ holder, key }, donor) =>
    Array.isArray(holder)
      ? holder.splice(key, 0, structuredClone(holder[key]))
      : put(holder, donor.key, donor.holder[donor.key]),
  ({ holder, key }, _, pick) =>
    Array.isArray(holder)
      ? holder.splice(pick([...holder.keys()]), 0, ...holder.splice(key, 1))
      : put(holder, '__proto__', holder[key]),
];

const BYTE_MUTATIONS = [
  (text, at) => text.slice(0, at),
  (text, at) => text.slice(at),
  (text, at, length) => text.slice(0, at) + text.slice(at + length),
  (text, at, length) => text.slice(0, at + length) + text.slice(at),
  (text, at, _, pick) => text.slice(0, at) + pick(ODD_BYTES) + text.slice(at),
  (text, at, _, pick) => text.slice(0, at) + text.slice(at).replace('\n', pick(['', '\0\n', '\r\n', '\n\n'])),
];

/** `seeds` are files, each a list of records. Returns the bytes of one of them, damaged. */
export function mutant(seeds, random) {
  const pick = (list) => list[random(list.length)];
  const records = JSON.parse(JSON.stringify(pick(seeds)));
  const donors = slotsIn(random(3) === 0 ? pick(seeds) : structuredClone(records));
  for (let left = random(4); left > 0 && records.length > 0; left--) {
    pick(VALUE_MUTATIONS)(pick(slotsIn(records)), pick(donors), pick);
  }
  const isDocument = random(8) === 0;
  const json = isDocument
    ? JSON.stringify(records.length === 1 ? records[0] : records, null, 1)
    : records.map((record) => `${JSON.stringify(record)}\n`).join('');
  let text = Buffer.from(json).toString('latin1');
  for (let left = random(5) - 2; left > 0; left--)
    text = pick(BYTE_MUTATIONS)(text, random(text.length), random(40), pick);
  return Buffer.from(text, 'latin1');
}
