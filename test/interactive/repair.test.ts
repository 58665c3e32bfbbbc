import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync, gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { convopack, fixture, jsonl, parseLines, scratch } from '../cli.js';
import { noSharedData, shared } from '../shared.js';
import { BROKEN, BROKEN_LINE, listing, read, SOUND, SOUND_LINE, STUB, TORN_LINE } from '../writing/logs.js';
import { CTRL_C, CTRL_D, ESCAPE, inTerminal, NO, noTerminal, pick, press, YES } from './terminal.js';

const [question, calling, result, closing] = parseLines(SOUND);
const stray = { ...result, tool_call_id: 'x9' };
/** The menu for a call with no result. */
const [STUB_IT, TYPE_IT, DROP_IT, EDIT_IT, SKIP_IT, ACCEPT_REST] = [...'stdena'].map((key) => press(key));
const GO_BACK = press(ESCAPE);
const RAW = press('r', 'Yes, write it');

/** `editor` is a shell script, which gets the file as $1. */
function repair(log, steps, { args = [], editor = 'exit 1', columns = 100, env = {} } = {}) {
  const cwd = scratch({ 'log.jsonl': log });
  const tools = scratch({ editor });
  mkdirSync(join(tools, 'tmp'));
  const run = inTerminal(['repair', '-i', 'log.jsonl', ...args], steps, {
    cwd,
    columns,
    env: { EDITOR: `sh ${join(tools, 'editor')}`, TMPDIR: join(tools, 'tmp'), ...env },
  });
  expect(listing(join(tools, 'tmp'))).toEqual([]);
  return { ...run, cwd, files: listing(cwd), log: read(cwd, 'log.jsonl') };
}

const replacing = (from, to) => `sed 's/${from}/${to}/' "$1" > "$1.new" && mv "$1.new" "$1"`;
const unattended = (input, ...args) => convopack(['repair', ...args], { input }).stdout;

test('without a terminal, it names the flags that do the same', () => {
  const cwd = scratch({ 'log.jsonl': BROKEN });
  const { status, stderr } = convopack(['repair', '-i', 'log.jsonl'], { cwd });
  expect(status).toBe(2);
  expect(stderr).toMatch(/needs a terminal.*--write.*--diff.*--dangling.*--orphans/);
  expect(read(cwd, 'log.jsonl')).toBe(BROKEN);
});

describe.skipIf(noTerminal)('in a terminal', { timeout: 60_000 }, () => {
  test('a fault is drawn in context, then the change, and the file is written with a backup', () => {
    const { status, screen, log, cwd } = repair(BROKEN, [STUB_IT, YES]);
    expect(screen).toMatch(/Fault 1 of 1 · log.jsonl:2[\s\S]*High tide at Brest\?[\s\S]*× #1 tides.*\n.*dangling-call/);
    expect(screen).toMatch(/Add a stub result · recommended[\s\S]*\+ tool +\(t1\) →[\s\S]*Write 1 edit to log.jsonl/);
    expect([status, log, read(cwd, 'log.jsonl.bak')]).toEqual([0, unattended(BROKEN), BROKEN]);
  });

  test('a sound file gets no question', () => {
    const { status, screen, files } = repair(SOUND, []);
    expect([status, files]).toEqual([0, ['log.jsonl']]);
    expect(screen).toContain('Nothing to repair');
  });

  test('--thinking strip-all is obeyed in a file with no fault', () => {
    const thought = { type: 'thinking', thinking: 'Brest, surely.', signature: 'c2VhbA==' };
    const reply = (...content) => ({ role: 'assistant', content: [...content, { type: 'text', text: 'At six.' }] });
    const { status, log } = repair(jsonl([question, reply(thought)]), [YES], { args: ['--thinking', 'strip-all'] });
    expect([status, parseLines(log)]).toEqual([0, [question, reply()]]);
  });

  test('a format that cannot be edited is refused before any question', () => {
    const { status, screen } = repair(readFileSync(fixture('formats/inspect.jsonl')), []);
    expect([status, screen]).toEqual([2, expect.stringContaining('a record of what happened')]);
  });

  test('a pasted result keeps its tabs, blank lines and wide characters', () => {
    const text = 'high\t06:10\n\n\n満潮 🌊 y';
    const paste = { wait: 'Ctrl-D', type: text.replaceAll('\n', '\r') + CTRL_D };
    expect(parseLines(repair(BROKEN, [TYPE_IT, paste, YES]).log)[2]).toEqual({ ...result, content: text });
  });

  test('typing nothing leads back to the menu', () => {
    const { log } = repair(BROKEN, [TYPE_IT, { wait: 'Ctrl-D', type: CTRL_D }, DROP_IT, YES]);
    expect(log).toBe(unattended(BROKEN, '--dangling', 'drop'));
  });

  test.each([
    ['moved', [question, calling, closing, result], 0, [question, calling, result, closing]],
    ['paired with a call that has none', [question, calling, stray, closing], 2, [question, calling, result, closing]],
    ['dropped', [question, stray, closing], 1, [question, closing]],
    ['demoted', [stray, closing], 0, [{ role: 'user', content: expect.stringContaining('```\n06:10\n```') }, closing]],
  ])('a result can be %s', (_, before, option, after) => {
    const { status, log } = repair(jsonl(before), [pick(option), YES]);
    expect([status, parseLines(log)]).toEqual([0, after]);
  });

  test('a skipped fault stays, even when all the rest are accepted', () => {
    const { status, screen, log } = repair(BROKEN_LINE.repeat(4), [
      SKIP_IT,
      { wait: 'Fault 2 of 4' },
      ACCEPT_REST,
      YES,
    ]);
    expect([status, log]).toEqual([1, BROKEN_LINE + unattended(BROKEN_LINE).repeat(3)]);
    expect(screen).toContain('1 fault will be left');
  });

  test('one torn line can be dropped and another kept', () => {
    const other = TORN_LINE.replace('cut', 'kept');
    const steps = [pick(0), { wait: 'Fault 2' }, pick(2), YES];
    const { log, cwd } = repair(SOUND_LINE + TORN_LINE + other, steps, { args: ['--rejects', 'rejects'] });
    expect([log, read(cwd, 'rejects')]).toEqual([SOUND_LINE + other, TORN_LINE]);
  });

  test('Esc goes back from the text and from the confirmation', () => {
    const steps = [TYPE_IT, press(`half\r${ESCAPE}`, 'Ctrl-D'), STUB_IT, press(ESCAPE, 'Yes, write it'), DROP_IT, YES];
    expect(repair(BROKEN, steps).log).toBe(unattended(BROKEN, '--dangling', 'drop'));
  });

  test('a paste at a menu answers nothing', () => {
    expect(repair(BROKEN, [press('\x1b[200~dry\r\x1b[201~s'), YES]).log).toBe(unattended(BROKEN));
  });

  test('a result is previewed, and offered only to a call that it could answer', () => {
    const earlier = { ...stray, tool_call_id: 'x8', content: 'too early' };
    const later = { ...stray, tool_call_id: 'x7', content: 'too late' };
    const { screen } = repair(
      jsonl([question, earlier, calling, stray, { role: 'assistant', content: 'Soon.' }, later]),
      [GO_BACK],
    );
    expect(screen.match(/Pair it.*\n.*/g)).toEqual([expect.stringMatching(/line 4.*\n│ +06:10$/)]);
  });

  test('an answer can be taken back', () => {
    const steps = [DROP_IT, { wait: 'Fault 2' }, GO_BACK, { wait: 'Fault 1' }, ACCEPT_REST, YES];
    expect(repair(BROKEN_LINE.repeat(2), steps).log).toBe(unattended(BROKEN_LINE).repeat(2));
  });

  test.each([
    ['Ctrl-C at a menu', [{ wait: 'What should be done?', type: CTRL_C }], 130],
    ['Ctrl-C while typing', [TYPE_IT, { wait: 'Ctrl-D', type: `half${CTRL_C}` }], 130],
    ['Ctrl-C in the editor', [EDIT_IT, { wait: 'editing', type: CTRL_C }], 130],
    ['Ctrl-C at the confirmation', [STUB_IT, { wait: 'Yes, write it', type: CTRL_C }], 130],
    ['Ctrl-D at a menu', [{ wait: 'What should be done?', type: CTRL_D }], 130],
    ['saying no', [STUB_IT, NO], 1],
    ['skipping everything', [SKIP_IT], 1],
  ])('%s leaves the file as it was', (_, steps, status) => {
    const run = repair(BROKEN, steps, { editor: 'echo editing; exec sleep 20' });
    expect(run).toMatchObject({ status, log: BROKEN, files: ['log.jsonl'] });
    expect(run.drawn.lastIndexOf('\x1b[?25h')).toBeGreaterThan(run.drawn.lastIndexOf('\x1b[?25l'));
  });

  test.each([
    ['a question', [{ ...STUB_IT, run: 'echo >> log.jsonl' }]],
    ['the confirmation', [STUB_IT, { ...YES, run: 'echo >> log.jsonl' }]],
  ])('an append during %s means no write', (_, steps) => {
    const run = repair(BROKEN, steps);
    expect(run).toMatchObject({ status: 2, log: `${BROKEN}\n`, files: ['log.jsonl'] });
    expect(run.screen).toContain('log.jsonl changed after it was read');
  });

  describe('the editor', () => {
    test('mends a torn line', () => {
      const torn = SOUND.replace('"06:10"}', '"06:');
      const editor = replacing('"06:', '"06:10"}');
      const { log, screen, cwd } = repair(torn, [pick(1), RAW, YES], { editor, args: ['--report', 'report'] });
      expect(log).toBe(SOUND);
      expect(screen).toMatch(/ -.*"06:\n.* \+.*"06:10"\}/);
      expect(parseLines(read(cwd, 'report')).slice(1)).toMatchObject([{ reason: 'edited-by-hand', line: 3 }]);
    });

    test('changes nothing in the line but what was edited', () => {
      const spaced = SOUND_LINE.replace(
        '{"messages":',
        '{"n": 1.0, "id": 12345678901234567890, "s":"\\u00e9", "messages":',
      );
      const log = spaced.replace('"tool_call_id":"t1"', '"tool_call_id":"x9"').replace('\n', '\r\n');
      const run = repair(log, [pick(4), YES], { editor: replacing('x9', 't1') });
      expect(run.log).toBe(spaced.replace('\n', '\r\n'));
    });

    test('keeps the choices that were made before it', () => {
      const second = SOUND_LINE.replace('"tool_call_id":"t1"', '"tool_call_id":"x9"');
      const run = repair(BROKEN_LINE + second, [DROP_IT, { wait: 'Fault 2' }, pick(4), YES], {
        editor: replacing('x9', 't1'),
      });
      expect(run.log).toBe(unattended(BROKEN_LINE, '--dangling', 'drop') + SOUND_LINE);
    });

    test.each([
      ['is not JSON', replacing('"role":', '"role"'), 'not valid JSON'],
      ['holds no conversation', `echo '{"a":1}' > "$1"`, 'no conversation'],
    ])('an edit that %s is not taken', (_, editor, reason) => {
      const { log, screen } = repair(BROKEN_LINE, [EDIT_IT, pick(1, 'What now?'), STUB_IT, YES], { editor });
      expect(screen).toMatch(new RegExp(`The edit was not taken: .*${reason}`));
      expect(log).toBe(unattended(BROKEN_LINE));
    });

    test('a refused edit can be corrected, from where it was left', () => {
      const editor = `if grep -q OOPS "$1"; then ${replacing('OOPS', '"t1"')}; else ${replacing('"x9"', 'OOPS')}; fi`;
      const log = jsonl([{ messages: [question, calling, stray, closing] }]);
      expect(repair(log, [pick(4), pick(0, 'What now?'), YES], { editor }).log).toBe(SOUND_LINE);
    });

    test('an edit that brings a new fault says so', () => {
      const steps = [EDIT_IT, pick(1, 'What now?'), STUB_IT, YES];
      const { log, screen } = repair(BROKEN, steps, { editor: replacing('t1', 't2') });
      expect(screen).toMatch(/new faults:\n.*dangling-call: tides call t2/);
      expect(parseLines(log)[2].tool_call_id).toBe('t2');
    });

    test('one that is missing is no more than a message', () => {
      const { screen, status } = repair(BROKEN, [EDIT_IT, { wait: 'was not found' }, STUB_IT, YES], {
        env: { EDITOR: './no-such-editor' },
      });
      expect([status, screen.includes('set $EDITOR')]).toEqual([0, true]);
    });

    test('works on a pretty-printed document', () => {
      const pretty = (messages) => `${JSON.stringify({ messages }, null, '\t')}\n`;
      const run = repair(pretty([question, calling, stray, closing]), [pick(4), YES], {
        editor: replacing('x9', 't1'),
      });
      expect(run.log).toBe(pretty([question, calling, result, closing]));
    });

    test('signed thinking after the edit is removed, as after any other', () => {
      const thinking = { type: 'thinking', thinking: 'Hm.', signature: 'c2lnbmVk' };
      const log = jsonl([
        { role: 'user', content: [{ type: 'text', text: '' }] },
        { role: 'assistant', content: [thinking, { type: 'text', text: 'Hello.' }] },
      ]);
      const run = repair(log, [pick(1), YES], { editor: replacing('""', '"Hi."'), args: ['--from', 'anthropic'] });
      expect(parseLines(run.log).map(({ content }) => content.map(({ text }) => text))).toEqual([['Hi.'], ['Hello.']]);
    });
  });

  test('-o writes elsewhere, and --dry-run nowhere', () => {
    const elsewhere = repair(BROKEN, [STUB_IT, YES], { args: ['-o', 'out.jsonl'] });
    expect([elsewhere.log, read(elsewhere.cwd, 'out.jsonl')]).toEqual([BROKEN, unattended(BROKEN)]);
    expect(repair(BROKEN, [STUB_IT], { args: ['--dry-run'] })).toMatchObject({ log: BROKEN, files: ['log.jsonl'] });
  });

  test('a folder is gone through file by file, gzip included', () => {
    const cwd = scratch({ 'a.jsonl': SOUND, 'b.jsonl.gz': gzipSync(BROKEN) });
    writeFileSync(join(cwd, 'c.jsonl'), BROKEN);
    const steps = [STUB_IT, YES, { wait: 'c.jsonl:2' }, { wait: 'What should be done?', type: CTRL_C }];
    expect(inTerminal(['repair', '-i', '.'], steps, { cwd }).status).toBe(130);
    expect(gunzipSync(readFileSync(join(cwd, 'b.jsonl.gz'))).toString()).toContain(STUB);
    expect(listing(cwd)).toEqual(['a.jsonl', 'b.jsonl.gz', 'b.jsonl.gz.bak', 'c.jsonl']);
  });

  test.skipIf(noSharedData)('a history that is appended as one record is compared message by message', () => {
    const log = readFileSync(shared('clients/samples/codex/damaged/dangling-call-middle.jsonl'));
    const { screen } = repair(log, [STUB_IT, RAW, NO], { args: ['--strict'] });
    const changes = screen.slice(screen.lastIndexOf('as a conversation')).match(/^│ {2}[-+]\S.*/gm);
    expect(changes).toEqual([expect.stringContaining('+tool: {"type":"function_call_output"')]);
  });

  test('a log cannot send escape sequences to the terminal, and NO_COLOR holds', () => {
    const log = BROKEN.replace('High', '\\u001b]0;title\\u0007').replace('tides', 'ti\\u001b[2Jdes');
    const { drawn } = repair(log, [ACCEPT_REST, NO], { env: { NO_COLOR: '1' } });
    expect(drawn).not.toContain('\x1b]');
    expect(drawn).not.toContain('\x1b[2J');
    expect(drawn.split('\x1b').filter((sequence) => /^\[3\dm/.test(sequence))).toEqual([]);
  });

  test('the diff of a long record shows what changed, within the width', () => {
    const long = { role: 'tool', note: 'x, '.repeat(5000), tool_call_id: 'x9', content: '06:10' };
    const { screen } = repair(jsonl([question, calling, long, closing]), [pick(2), RAW, YES], { columns: 60 });
    const diff = screen
      .slice(screen.indexOf('The raw diff'), screen.indexOf('Write 1 edit', screen.indexOf('The raw diff')))
      .split('\n');
    expect(diff.join('').replace(/│ +[-+] */g, '')).toMatch(/"x9".*"t1"/);
    expect(diff.length).toBeLessThan(20);
    expect(Math.max(...diff.map((row) => row.length))).toBeLessThanOrEqual(60);
  });
});
