/** What crashes, trimmers, retries and races do to a history. Each harm changes a script in place. */
import fc from 'fast-check';
import { marker } from './script.js';

const pick = (list, roll) => list[roll % list.length];
const isResult = ({ kind, server }) => kind === 'result' && !server;
const isCall = ({ kind, server }) => kind === 'call' && !server;

/** A harm to one item, of those that are wanted. */
const toItem = (wanted, harm) => (entries, roll, other, number) => {
  const places = entries.flatMap((entry) => entry.items.filter(wanted).map((item) => ({ entry, item })));
  const place = pick(places, roll);
  if (place) harm({ ...place, entries, other, number });
};

function remove({ entries, entry, item }) {
  entry.items.splice(entry.items.indexOf(item), 1);
  if (entry.items.length === 0) entries.splice(entries.indexOf(entry), 1);
}

function insert(entries, roll, entry) {
  const first = entries[0]?.role === 'system' ? 1 : 0;
  entries.splice(first + (roll % (entries.length + 1 - first)), 0, entry);
}

function setId({ entries, item: { key } }, id) {
  for (const { items } of entries) for (const item of items) if (item.key === key) item.id = id;
}

const beside = ({ entry, item, other }, twin) => entry.items.splice(entry.items.indexOf(item) + (other % 2), 0, twin);

const HARMS = {
  loseResult: toItem(isResult, remove),
  loseCall: toItem(isCall, remove),
  loseServerHalf: toItem(({ server }) => server, remove),
  copyResult: toItem(isResult, (place) => beside(place, { ...place.item })),
  addPlaceholder: toItem(isResult, (place) =>
    beside(place, { ...place.item, text: 'Interrupted: no result.', image: undefined, structured: false }),
  ),
  answerTwice: toItem(isResult, ({ entries, item, other }) =>
    insert(entries, other, { role: 'tool', items: [{ ...item, text: `${item.text} Again.` }] }),
  ),
  moveResult: toItem(isResult, (place) => {
    remove(place);
    insert(place.entries, place.other, { role: 'tool', items: [place.item] });
  }),
  splitResults: toItem(isResult, ({ entries, entry, item }) => {
    const later = entry.items.splice(entry.items.indexOf(item) + 1);
    if (later.length > 0) entries.splice(entries.indexOf(entry) + 1, 0, { role: 'tool', items: later });
  }),
  interrupt: toItem(isResult, ({ entries, entry, other, number }) => {
    entry.joined = other % 2 === 0;
    entries.splice(entries.indexOf(entry), 0, { role: 'user', items: [{ kind: 'text', text: marker('Q', number) }] });
  }),
  shareId: toItem(isCall, (place) => setId(place, place.entry.items.find(isCall).id)),
  foreignId: toItem(isCall, (place) => setId(place, `functions.read:${place.number}`)),
  longId: toItem(isCall, (place) => setId(place, `call_${place.number}_${'x'.repeat(70)}`)),
  blankId: toItem(isResult, ({ item }) => Object.assign(item, { id: '' })),
  blankBothIds: toItem(isCall, (place) => setId(place, '')),
  blankError: toItem(isResult, ({ item }) =>
    Object.assign(item, { text: '', failed: true, image: undefined, structured: false }),
  ),
  addImage: toItem(isResult, ({ item, number }) => {
    item.image = { kind: 'image', url: `https://example.com/${marker('M', number)}.png` };
  }),
  misspellInput: toItem(isCall, ({ item }) => Object.assign(item, { misspelled: true })),
  unsign: toItem(
    ({ kind }) => kind === 'thinking',
    ({ item }) => Object.assign(item, { seal: '' }),
  ),
  cutEmoji: toItem(
    ({ text, structured }) => text && !structured,
    ({ item }) => Object.assign(item, { text: `${item.text} \ud83c` }),
  ),
  emptyText: toItem(isCall, ({ entry }) => entry.items.unshift({ kind: 'text', text: '' })),
  emptyMessage: (entries, roll, other) =>
    insert(entries, roll, { role: pick(['user', 'assistant'], other), items: [] }),
  repeatMessage: toItem(Boolean, ({ entries, entry }) => {
    if (entry.role !== 'system') entries.splice(entries.indexOf(entry), 0, structuredClone(entry));
  }),
  cutHead: (entries, roll) => entries.splice(0, roll % entries.length),
  cutTail: (entries, roll) => entries.splice(1 + (roll % entries.length)),
};

export const harms = fc.array(
  fc.record({ name: fc.constantFrom(...Object.keys(HARMS)), roll: fc.nat(40), other: fc.nat(40) }),
  { maxLength: 4 },
);

export function damage(entries, list) {
  list.forEach(({ name, roll, other }, index) => {
    HARMS[name](entries, roll, other, 1000 + index);
  });
  return entries;
}

const LOSE_IDS = ['shareId', 'blankId', 'blankBothIds'];
const KEEP_ORDER = ['splitResults', 'interrupt', 'foreignId', 'blankError', 'misspellInput', 'cutEmoji', 'emptyText'];

/** Whether the damaged history still tells which call each result came from. */
export function showsOwners(list, { reusesIds, turns }, { ids }) {
  const names = list.map(({ name }) => name);
  if (names.every((name) => KEEP_ORDER.includes(name))) return true;
  if (ids === false) return false;
  const inOrder = turns.every(({ steps }) => steps.every(({ reversed }) => !reversed));
  if (names.some((name) => LOSE_IDS.includes(name))) return names.length === 1 && inOrder && !reusesIds;
  return !reusesIds || (names.length === 1 && !['moveResult', 'answerTwice'].includes(names[0]));
}
