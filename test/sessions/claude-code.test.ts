import { describe, expect, it } from 'vitest';
import { pack, repair, stats, validate } from '../../src/api/index.js';
import { claude, claudeSession, walk, words } from './build.js';

const { prompt, say, call, result } = claude;
const found = (session) => validate(session).findings.map(({ rule, severity }) => `${severity} ${rule}`);
const ids = (records) => records.map(({ uuid }) => uuid);

const parallel = () =>
  claudeSession(
    prompt('u1', 'Read both.'),
    call('a1', 'm1', 't1'),
    call('a2', 'm1', 't2'),
    result('r2', 't2', 'Cork'),
    result('r1', 't1', 'Brest', { parentUuid: 'a1' }),
    say('f1', 'Both read.'),
  );

const compacted = () =>
  claudeSession(
    prompt('u0', 'Forgotten.'),
    call('a1', 'm1', 't1'),
    result('r1', 't1', words(300)),
    call('a2', 'm2', 't2'),
    result('r2', 't2', 'Kept.'),
    {
      type: 'system',
      subtype: 'compact_boundary',
      uuid: 'b',
      parentUuid: null,
      compactMetadata: { preservedMessages: { anchorUuid: 's', uuids: ['a1', 'r1', 'a2', 'r2'] } },
    },
    prompt('s', 'The summary.', { isCompactSummary: true }),
    say('f1', 'Done.'),
  );

describe('what Claude Code rebuilds', () => {
  it('gathers parallel results from sibling branches', () => {
    expect(found(parallel())).toEqual([]);
    expect(stats(parallel())).toMatchObject({ toolCalls: 2, toolResults: 2 });
  });

  it('leaves abandoned branches and side chains out, and untouched', () => {
    const session = claudeSession(
      prompt('u1', 'First.'),
      say('f1', 'One.'),
      call('lost', 'm9', 'never-answered'),
      prompt('u2', 'Second.', { parentUuid: 'f1' }),
      { ...call('side', 'm8', 'nor-this'), isSidechain: true, parentUuid: null },
      say('f2', 'Two.'),
    );
    expect(found(session)).toEqual([]);
    expect(stats(session).messages).toBe(4);
    expect(repair(session).output).toBe(session);
  });

  it('follows the last prompt to an older branch', () => {
    const session = claudeSession(
      prompt('u1', 'First.'),
      call('a1', 'm1', 't1'),
      say('f1', 'One.'),
      { ...say('f2', 'Other.'), parentUuid: 'u1' },
      { type: 'last-prompt', leafUuid: 'f1' },
    );
    expect(found(session)).toEqual(['error dangling-call']);
  });

  it('starts at a compaction, with the records that it preserves', () => {
    expect(stats(compacted())).toMatchObject({ messages: 6, toolCalls: 2 });
  });

  it("refuses a session that has its links but another client's messages", () => {
    const session = claudeSession({ type: 'user', uuid: 'u1', message: { role: 'user', parts: [{ text: 'Hello.' }] } });
    expect(() => repair(session)).toThrow(/Qwen Code/);
  });

  it('counts the text in a field of a message that it does not know', () => {
    const reply = say('f1', 'One.');
    const count = (message) => stats(claudeSession(prompt('u1', 'First.'), { ...reply, message })).tokens;
    expect(count({ ...reply.message, afterthought: words(100) })).toBeGreaterThan(count(reply.message) + 100);
  });

  it('counts the usage of a reply once, however many records it has', () => {
    expect(stats(parallel()).usage).toEqual([
      { model: 'claude-sonnet-4-6', responses: 2, input: 200, output: 10, cacheRead: 14, cacheWrite: 0 },
    ]);
  });
});

describe('repairing', () => {
  const broken = () =>
    claudeSession(
      prompt('u1', 'First.'),
      say('f1', 'One.'),
      prompt('u2', 'Second.', { parentUuid: 'gone' }),
      say('f2', 'Two.'),
    );

  it('says what a broken link costs, and brings it back', () => {
    expect(validate(broken()).findings).toMatchObject([
      { rule: 'broken-parent', path: '/2', message: expect.stringContaining('2 messages') },
    ]);
    expect(ids(walk(repair(broken()).output))).toEqual(['u1', 'f1', 'u2', 'f2']);
  });

  it('only warns of a gap that the client bridges', () => {
    expect(found(broken().map((record) => ({ ...record, timestamp: '2026-01-01T00:00:00Z' })))).toEqual([
      'warning broken-parent',
    ]);
  });

  it('links a complete stub in among parallel results', () => {
    const { output, findings } = repair(parallel().filter(({ uuid }) => uuid !== 'r2'));
    expect(findings).toEqual([]);
    const stub = walk(output).at(-2);
    expect(stub).toMatchObject({
      type: 'user',
      sessionId: 's1',
      isSidechain: false,
      timestamp: expect.any(String),
      message: { content: [{ tool_use_id: 't2' }] },
    });
    expect(stub.uuid).toMatch(/^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/);
    expect(walk(output)).toHaveLength(output.length);
  });

  it('puts a stub before the next reply, where the client looks for it', () => {
    const session = claudeSession(
      prompt('u1', 'Read both.'),
      call('a1', 'm1', 't1'),
      call('a2', 'm2', 't2'),
      result('r2', 't2', 'Cork'),
    );
    const order = walk(repair(session).output).map(({ message }) => message.id ?? message.content[0].tool_use_id);
    expect(order).toEqual([undefined, 'm1', 't1', 'm2', 't2']);
  });

  it('moves up a result that follows a later reply, which the client would throw away', () => {
    const session = claudeSession(
      prompt('u1', 'Read both.'),
      call('a1', 'm1', 't1'),
      call('a2', 'm2', 't2'),
      result('r2', 't2', 'Cork'),
      result('r1', 't1', 'Brest'),
    );
    expect(found(session)).toEqual(['error misplaced-result']);
    expect(ids(walk(repair(session).output))).toEqual(['u1', 'a1', 'r1', 'a2', 'r2']);
  });

  it('never leaves the usage of a dropped reply as the last or the newest record', () => {
    const session = claudeSession(prompt('u1', 'Read.'), call('a1', 'm1', 't1'));
    const { output } = repair(session, { dangling: 'drop', strict: true });
    expect(ids(output)).toEqual(['a1', 'u1']);
    expect(Date.parse(output[0].timestamp)).toBeLessThan(Date.parse(output[1].timestamp));
    expect(stats(output).usage).toEqual(stats(session).usage);
  });

  it("moves a reply's final usage to the record that stays", () => {
    const last = claude.block('a2', 'm1', { type: 'tool_use', id: 't1', name: 'Read', input: {} }, 900);
    const session = claudeSession(
      prompt('u1', 'Read.'),
      claude.block('a1', 'm1', { type: 'text', text: 'Reading.' }),
      last,
      prompt('u2', 'Stop.'),
    );
    const { output } = repair(session, { dangling: 'drop' });
    expect(ids(output)).toEqual(['u1', 'a1', 'u2']);
    expect(stats(output).usage).toEqual(stats(session).usage);
  });

  it('relinks a parallel result whose parent is lost, and makes no stub for it', () => {
    const session = parallel().map((record) => (record.uuid === 'r2' ? { ...record, parentUuid: 'gone' } : record));
    expect(repair(session).output).toEqual(parallel());
  });

  it('keeps the other preserved records when one is missing', () => {
    const session = compacted().filter(({ uuid }) => uuid !== 'r1');
    expect(found(session)).toEqual(['error broken-compaction']);
    expect(JSON.stringify(walk(repair(session).output))).toContain('Kept.');
  });
});

describe('packing', () => {
  const long = () =>
    claudeSession(
      prompt('u1', 'First.'),
      call('a1', 'm1', 't1'),
      result('r1', 't1', words(500)),
      { type: 'last-prompt', leafUuid: 'r1' },
      prompt('u2', 'Second.'),
      call('a2', 'm2', 't2'),
      result('r2', 't2', words(500, 'port')),
    );

  it('roots the branch at the first prompt that stays, and leaves no pointer to what went', () => {
    const { output } = pack(long(), { budget: 1500 });
    expect(ids(walk(output))).toEqual(['u2', 'a2', 'r2']);
    expect(walk(output)[0].parentUuid).toBeNull();
    expect(JSON.stringify(output)).not.toContain('tide1');
  });

  it("shrinks a result's second copy with the first", () => {
    expect(JSON.stringify(pack(long(), { budget: 200 }).output)).not.toContain('port250');
  });

  it('lowers the logged size of the context', () => {
    const { output, tokens } = pack(
      claudeSession(prompt('u1', words(500)), say('f1', 'One.'), prompt('u2', 'Second.'), say('f2', 'Two.', 190_000)),
      { budget: 200 },
    );
    expect(output.at(-1).message.usage).toMatchObject({
      input_tokens: 190_000,
      iterations: [{ input_tokens: tokens, cache_read_input_tokens: 0 }],
    });
  });

  it('keeps what the dropped replies were billed, off the branch and without their content', () => {
    const { output } = pack(long(), { budget: 1500 });
    expect(stats(output).usage).toEqual(stats(long()).usage);
    expect(ids(output).filter(Boolean)).toEqual(['u2', 'a1', 'a2', 'r2']);
    expect(output.find(({ uuid }) => uuid === 'a1')).toMatchObject({
      parentUuid: null,
      message: { id: 'm1', content: [] },
    });
    expect(validate(output).findings).toEqual([]);
    expect(stats(pack(output, { budget: 200 }).output).usage).toEqual(stats(long()).usage);
  });

  it("keeps them in a subagent's file, where every record is on a side chain", () => {
    const session = long().map((record) => (record.uuid ? { ...record, isSidechain: true } : record));
    const { output, tokens } = pack(session, { budget: 1500 });
    expect(stats(output)).toMatchObject({ tokens, messages: 3, usage: stats(session).usage });
  });

  it('moves preserved records onto the branch when one of them goes', () => {
    const { output } = pack(compacted(), { budget: 150 });
    expect(ids(walk(output))).toEqual(['b', 's', 'a2', 'r2', 'f1']);
    expect(walk(output)[0].compactMetadata).toEqual({});
  });
});

it.each([
  ['a prompt with no uuid', 2, ['uuid'], 'incomplete-record'],
  ['a last reply with no uuid', 3, ['uuid'], 'incomplete-record'],
  ['a last reply with no links at all', 3, ['uuid', 'parentUuid'], 'incomplete-record'],
  ['a last reply with no parent', 3, ['parentUuid'], 'broken-parent'],
])('%s is an error even seconds after its neighbour, and repair brings every message back', (_, slot, keys, rule) => {
  const turns = [
    claude.prompt('u1', 'Tide?'),
    claude.say('a1', 'High.'),
    claude.prompt('u2', 'Cork?'),
    claude.say('a2', 'Low.'),
  ];
  const records = claudeSession(...turns).map((record) => ({ ...record, timestamp: '2026-01-01T00:00:00.000Z' }));
  for (const key of keys) delete records[slot][key];
  expect(validate(records).findings).toContainEqual(expect.objectContaining({ rule, severity: 'error' }));
  const { output } = repair(records);
  expect(validate(output).findings).toEqual([]);
  expect(walk(output).map(({ message }) => message)).toEqual(turns.map(({ message }) => message));
});
