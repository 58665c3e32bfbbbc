import { spawnSync } from 'node:child_process';
import {
  appendFileSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  realpathSync,
  renameSync,
  rmSync,
  statSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { convopack, scratch } from '../cli.js';
import { inTerminal, noTerminal } from '../interactive/terminal.js';
import { claude, claudeSession, gemini, pi } from '../sessions/build.js';
import { noSharedData, shared } from '../shared.js';
import { BROKEN } from '../writing/logs.js';
import { AGENTS, claudeError, environmentOf, fill, idAt, put, putStuck, STUCK } from './home.js';

const at = (home, args, { env, ...more } = {}) =>
  convopack(args, { cwd: home, env: { ...environmentOf(home), ...env }, ...more });
const listed = (home, args = [], more = {}) =>
  JSON.parse(at(home, ['sessions', '--format', 'json', ...args], more).stdout);
const widthOf = (text) => Math.max(...text.split('\n').map((row) => row.length));

describe('sessions', () => {
  test('lists every agent, newest first, in 80 columns', () => {
    const home = scratch();
    const files = [...fill(home, 5), putStuck(home)];
    const sound = Object.keys(AGENTS).map((format, index) => ({
      id: idAt(index + 1),
      file: files[index],
      format,
      title: `When is high tide at port ${index + 1}?`,
      project: '/work/tides',
      errors: 0,
    }));
    expect(listed(home)).toMatchObject([...sound, { id: STUCK, errors: 2, stuck: true }]);
    const { stdout, status } = at(home, ['sessions']);
    expect(stdout).toMatch(/^0001abcd +claude +tides +1h +42k +\$0\.13 +When is high tide/m);
    expect(stdout).toMatch(/^0099abcd .* stuck Plan the crossing/m);
    expect([status, widthOf(stdout) <= 80]).toEqual([0, true]);
  });

  test('the cost that a log records wins, and a model with no price is named', () => {
    const home = scratch();
    const { path, session } = AGENTS['claude-code'];
    const unknown = claude.say('a3', 'Low.');
    unknown.message.model = 'house-model';
    const cached = claude.say('a4', 'Slack.', 0);
    cached.message.usage = {
      cache_creation_input_tokens: 100_000,
      cache_creation: { ephemeral_1h_input_tokens: 50_000 },
    };
    put(
      home,
      path('s1'),
      session('s1', '/tides', 'Tide?', { ...claude.say('a2', 'Later.'), costUSD: 2 }, unknown, cached),
    );
    // Sonnet costs $3 a million for input, $3.75 to cache for five minutes, and $6 to cache for an hour.
    const cost = expect.closeTo(0.126 + 2 + 0.1875 + 0.3, 3);
    expect(listed(home)).toMatchObject([{ cost, unpriced: ['house-model'], context: 100_000 }]);
  });

  test('the next step is a repair, unless a refusal is all that is wrong', () => {
    const home = scratch();
    putStuck(home);
    expect(at(home, ['sessions']).stderr).toContain('convopack repair -i 0099abcd');
    const { path, session } = AGENTS['claude-code'];
    put(home, path(idAt(7)), session(idAt(7), '/tides', 'Tide?', claudeError('e1', 'Prompt is too long')));
    expect(at(home, ['sessions']).stderr).toContain('convopack show --faults 0007abcd');
  });

  test('the title is the first prompt, even after a compaction, and a command only where there is none', () => {
    const home = scratch();
    const { path, session } = AGENTS['claude-code'];
    const command = '<command-message>init</command-message>\n<command-name>/init</command-name>';
    const compaction = [
      claude.prompt('u2', 'Tide?'),
      { type: 'system', subtype: 'compact_boundary', uuid: 'b', parentUuid: null },
      claude.prompt('s', 'This session is being continued.', { isCompactSummary: true }),
    ];
    put(home, path('s1'), session('s1', '/tides', command, ...compaction), 1);
    put(home, path('s2'), session('s2', '/tides', command), 2);
    const summary = { type: 'compaction', summary: 'So far.', firstKeptEntryId: 'e1' };
    put(home, AGENTS.pi.path('s3'), AGENTS.pi.session('s3', '/tides', 'Neap?', summary), 3);
    expect(listed(home)).toMatchObject([{ title: 'Tide?', context: null }, { title: '/init' }, { title: 'Neap?' }]);
  });

  test.skipIf(noSharedData)('an export of OpenCode has its id, title, project and context', () => {
    const files = ['tool-loop', 'version-1'].map((name) => shared(`clients/more-samples/opencode/${name}.json`));
    const facts = { id: expect.stringMatching(/^ses_/), title: 'Sample', project: '/home/dev/project', context: 100 };
    expect(listed(scratch(), files)).toMatchObject([facts, facts]);
  });

  test("follows each agent's variable, or the folders that are named", () => {
    const [home, moved] = [scratch(), scratch()];
    fill(moved, 5);
    const env = {
      CLAUDE_CONFIG_DIR: join(moved, '.claude'),
      CODEX_HOME: join(moved, '.codex'),
      PI_CODING_AGENT_DIR: join(moved, '.pi/agent'),
      COPILOT_HOME: join(moved, '.copilot'),
      GEMINI_CLI_HOME: moved,
    };
    expect(listed(home)).toEqual([]);
    expect(listed(home, [], { env }).map(({ format }) => format)).toEqual(Object.keys(AGENTS));
    expect(listed(home, [moved]).map(({ id }) => id)).toEqual([1, 2, 3, 4, 5].map(idAt));
  });

  test('--here keeps the project that the current folder lies in', () => {
    const home = scratch();
    const project = join(realpathSync(home), 'tides');
    mkdirSync(join(project, 'src'), { recursive: true });
    fill(home, 5, `${project}-old`);
    putStuck(home, project);
    expect(listed(home, ['--here'], { cwd: join(project, 'src') })).toMatchObject([{ id: STUCK }]);
  });

  test("a subagent is no session, but adds to its session's cost; a given title wins", () => {
    const home = scratch();
    const { path, session } = AGENTS['claude-code'];
    put(home, path('s1'), session('s1', '/tides', 'Tide?', { type: 'custom-title', customTitle: 'Tables' }));
    put(home, path('empty'), [{ type: 'summary', summary: 'Nothing', leafUuid: 'x' }]);
    put(
      home,
      path('s1/subagents/agent-1'),
      claudeSession(claude.prompt('u', 'Look.'), claude.say('b', 'Seen.', 42_000)),
    );
    expect(listed(home)).toMatchObject([{ id: 's1', title: 'Tables', cost: expect.closeTo(0.252, 2) }]);
  });
});

describe.skipIf(noSharedData)('on real and damaged logs', () => {
  test('a session is stuck by exactly the errors that validate finds in it', () => {
    const home = scratch();
    const { path, session } = AGENTS.pi;
    // The refusal turns the warning about the call into an error.
    const refusal = pi.reply([], {
      stopReason: 'error',
      errorMessage: '400 No tool output found for function call t1',
    });
    put(home, path('s1'), session('s1', '/tides', 'Tide?', pi.call('t1'), pi.prompt('Hello?'), refusal));
    const folders = [home, ...['clients/samples', 'clients/more-samples', 'corpus/logs/codex'].map(shared)];
    const { findings } = JSON.parse(at(home, ['validate', '--format', 'json', ...folders]).stdout);
    const rulesIn = (file) =>
      findings.flatMap((finding) => (finding.file === file && finding.severity === 'error' ? finding.rule : []));
    const sessions = listed(home, folders);
    expect(sessions.filter(({ stuck }) => stuck).length).toBeGreaterThan(20);
    for (const { file, errors, rules, stuck } of sessions) {
      const expected = rulesIn(file);
      expect([errors, new Set(rules), stuck], file).toEqual([expected.length, new Set(expected), expected.length > 0]);
    }
  });
});

test('a Gemini CLI session that is one large object gets its resume command', () => {
  const { session } = AGENTS['gemini-cli'];
  const [header, ...messages] = session(idAt(1), '', 'tide '.repeat(300_000), gemini.prompt('u2', 'And?'));
  const home = scratch({ 'session.json': JSON.stringify({ ...header, messages }, null, 2) });
  const args = ['pack', '-b', '1k', '--tokenizer', 'approx', '--write', 'session.json'];
  expect(at(home, args).status).toBe(0);
  expect(at(home, ['undo', 'session.json']).stderr).toContain(`gemini --resume ${idAt(1)}`);
});

describe('in place of a file', () => {
  const fileFor = (home, name) => JSON.parse(at(home, ['validate', '--format', 'json', name]).stdout).findings[0].file;

  test('an id, the start of one, or latest names a session', () => {
    const home = scratch();
    const files = fill(home, 5);
    for (const file of files) appendFileSync(file, '{"torn');
    for (const file of files.slice(0, 4)) utimesSync(file, 1, 1);
    put(home, AGENTS['claude-code'].path('empty'), [{ type: 'summary', summary: 'Nothing', leafUuid: 'x' }], -1);
    expect([idAt(5), '0002', 'latest'].map((name) => fileFor(home, name))).toEqual([files[4], files[1], files[4]]);
    expect(at(home, ['show', '000'])).toMatchObject({ status: 2, stderr: expect.stringContaining('fits 5 sessions') });
    writeFileSync(join(home, 'latest'), BROKEN);
    expect(fileFor(home, 'latest')).toBe('latest');
  });
});

describe('undo', () => {
  test('restores the newest backup, and keeps what it replaces', () => {
    const home = scratch();
    const file = putStuck(home);
    const original = readFileSync(file, 'utf8');
    expect(at(home, ['undo', '0099'])).toMatchObject({ status: 2, stderr: expect.stringContaining('no backup') });
    expect(at(home, ['repair', '--write', '0099']).stderr).toContain(`cd /work/tides && claude --resume ${STUCK}\n`);
    const mended = readFileSync(file, 'utf8');
    expect(at(home, ['undo', 'latest']).status).toBe(0);
    expect([file, `${file}.1.bak`].map((each) => readFileSync(each, 'utf8'))).toEqual([original, mended]);
    renameSync(`${file}.1.bak`, `${file}.swap`);
    renameSync(`${file}.bak`, `${file}.1.bak`);
    renameSync(`${file}.swap`, `${file}.bak`);
    at(home, ['undo', file]);
    expect(readFileSync(file, 'utf8')).toBe(mended);
  });
});

describe.skipIf(noTerminal)('in a terminal', { timeout: 60_000 }, () => {
  test('a stuck session among 40 is found, mended and resumed in three commands, with no path typed', () => {
    const home = scratch({ claude: '#!/bin/sh\necho "$PWD" "$@"\n' });
    const project = join(realpathSync(home), "tide's $tables");
    mkdirSync(project);
    fill(home, 39);
    putStuck(home, project);
    const where = { cwd: home, env: environmentOf(home), columns: 80 };

    const found = inTerminal(['sessions', '--stuck'], [], where);
    expect(found.screen.match(/^\d{4}abcd/gm)).toEqual(['0099abcd']);

    const keys = [
      ['Which session?', '1'],
      ['What should be done?', '\x1b'],
      ['Which session?', '1'],
      ['What should be done?', 's'],
      ['Yes, write it', 'y'],
    ];
    const { status, screen } = inTerminal(
      ['repair', '-i'],
      keys.map(([wait, type]) => ({ wait, type })),
      where,
    );
    expect(screen).toMatch(/The changes[\s\S]*assistant +Read[^\n]*\n│ +\+ tool /);
    expect(screen).not.toContain('parentUuid');
    expect([status, widthOf(screen) <= 80]).toEqual([0, true]);
    expect(listed(home, ['--stuck'])).toEqual([]);

    // The agent here is a script that says how it was called.
    const [, command] = /Resume it with:\n((?: .*\n)+)/.exec(screen);
    const resumed = spawnSync('sh', ['-c', `chmod +x claude && ${command}`], {
      cwd: home,
      env: { PATH: `${home}:/usr/bin:/bin` },
      encoding: 'utf8',
    });
    expect(resumed.stdout).toBe(`${project} --resume ${STUCK}\n`);
    expect(readdirSync(join(home, '.claude/projects/-tides'))).toContain(`${STUCK}.jsonl.bak`);
  });
});

test('the summaries of a large history are stored, and never outlast a change', () => {
  const home = scratch();
  const [sound, other] = fill(home, 2);
  const cache = join(home, '.cache/convopack/sessions.json');
  const stuckOf = (...args) => listed(home, args).map(({ stuck }) => stuck);
  expect([stuckOf(), existsSync(cache)]).toEqual([[false, false], false]);

  const { path, session } = AGENTS['claude-code'];
  put(home, path('large'), session('large', '/tides', 'tide '.repeat(7e6)), 9);
  expect([listed(home, ['--no-cache']).length, existsSync(cache)]).toEqual([3, false]);
  const fresh = listed(home);
  if (process.platform !== 'win32') expect(statSync(cache).mode & 0o777).toBe(0o600);
  writeFileSync(cache, readFileSync(cache, 'utf8').replace('port 2', 'port two'));
  expect(listed(home)).toEqual(fresh.with(1, { ...fresh[1], title: 'When is high tide at port two?' }));

  // The damage keeps the file's size and its time.
  const { mtime } = statSync(sound);
  writeFileSync(sound, readFileSync(sound, 'utf8').replace('"parentUuid":"u1"', '"parentUuid":"xx"'));
  utimesSync(sound, mtime, mtime);
  rmSync(other);
  expect(stuckOf()).toEqual([true, false]);
  expect(readFileSync(cache, 'utf8')).not.toContain('port two');
  writeFileSync(join(home, 'convopack.config.json'), '{"rules":{"broken-parent":"off"}}');
  expect(stuckOf()).toEqual([false, false]);
  writeFileSync(cache, '{"torn');
  expect(stuckOf()).toEqual([false, false]);
}, 60_000);
