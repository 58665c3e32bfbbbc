import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import Ajv from 'ajv';
import { describe, expect, it } from 'vitest';
import { configSchema } from '../../scripts/docs/config-schema.js';
import { assistant, user } from '../../src/rules/examples.js';
import { broken, doubtful, ROOT, read, validate } from '../ci/logs.js';
import { convopack, jsonl, parseLines, scratch } from '../cli.js';

const schema = JSON.parse(read(ROOT, 'convopack.schema.json'));
const conforms = new Ajv({ strict: true }).compile(schema);

const chat = jsonl([user('Tide? '.repeat(100)), assistant(), user('And at Cork?')]);
const project = (config) =>
  scratch({
    'convopack.config.json': typeof config === 'string' || Buffer.isBuffer(config) ? config : JSON.stringify(config),
    'broken.jsonl': jsonl([broken()]),
    'doubtful.jsonl': jsonl([doubtful()]),
    'chat.jsonl': chat,
    'other.json': '{}',
  });
const kept = (cwd, ...flags) => parseLines(convopack(['pack', ...flags, 'chat.jsonl'], { cwd }).stdout).length;

describe('the config file', () => {
  it('gives defaults, over which flags win', () => {
    const folder = project({ budget: 50, strict: true, rules: { 'dangling-call': 'off' } });
    expect([kept(folder), kept(folder, '-b', '1k')]).toEqual([1, 3]);
    const codes = [
      'doubtful.jsonl',
      'doubtful.jsonl --no-strict',
      'broken.jsonl',
      'broken.jsonl --rule dangling-call=error',
    ];
    expect(codes.map((args) => validate(folder, ...args.split(' ')).status)).toEqual([1, 0, 0, 1]);
  });

  it('replaces a list by a flag, and does not add to it', () => {
    const folder = project({ budget: 50, pin: ['first-user', 2] });
    expect([kept(folder), kept(folder, '--pin', 'last')]).toEqual([0, 1]);
  });

  it("lets a command's section win over the top level", () => {
    expect(kept(project({ budget: 50, commands: { pack: { budget: '1k' } } }))).toBe(3);
    expect(kept(project({ budget: 50, commands: { stats: { budget: '1k' } } }))).toBe(1);
  });

  it('gives validate a budget from its own section alone', () => {
    expect(validate(project({ budget: 50 }), 'chat.jsonl').status).toBe(0);
    expect(validate(project({ commands: { validate: { budget: 50 } } }), 'chat.jsonl').stdout).toContain('over-budget');
  });

  it('is found upward, and names a baseline from its own folder', () => {
    const folder = project({ baseline: 'known.json' });
    const deep = join(folder, 'a/b');
    mkdirSync(deep, { recursive: true });
    expect(validate(deep, '--update-baseline', '../../broken.jsonl').status).toBe(0);
    expect(read(folder, 'known.json')).toContain('"broken.jsonl"');
    expect(validate(folder, 'broken.jsonl').status).toBe(0);
  });

  it('gives way to --config, which must exist', () => {
    const folder = project({ strict: true });
    expect(validate(folder, '--config', 'other.json', 'doubtful.jsonl').status).toBe(0);
    expect(validate(folder, '--config', 'gone.json', 'doubtful.jsonl')).toMatchObject({
      status: 2,
      stderr: 'convopack: gone.json: no such config file\n',
    });
  });

  it.each(['utf8', 'utf16le'])('is read with a byte order mark, in %s', (encoding) => {
    expect(validate(project(Buffer.from('\ufeff{"strict":true}\r\n', encoding)), 'doubtful.jsonl').status).toBe(1);
  });

  it.each(['{"strict":true,}', '[]', ''])('must be a JSON object, not %j', (text) => {
    expect(validate(project(text), 'chat.jsonl')).toMatchObject({
      status: 2,
      stderr: expect.stringContaining('one JSON object'),
    });
  });
});

describe('the schema', () => {
  it('is in step with the code: if not, run `npm run docs`', () => {
    expect(schema).toEqual(configSchema());
  });

  it('accepts the example in the docs, as the commands do', () => {
    const [, text] = /```json\n(.*?)```/s.exec(read(ROOT, 'docs/reference/config.md'));
    expect(conforms(JSON.parse(text)) || conforms.errors).toBe(true);
    expect(kept(project(text))).toBe(3);
    expect(validate(project(text), '--update-baseline', 'chat.jsonl').status).toBe(0);
  });

  it.each([
    [{ stirct: true }, 'unknown key "stirct"'],
    [{ strict: 'yes' }, 'strict: it must be true or false'],
    [{ target: 'nowhere' }, 'target: Allowed choices'],
    [{ target: ['openai'] }, 'target: it must be a value'],
    [{ model: null }, 'model: it must be a value'],
    [{ maxWarnings: -1 }, 'maxWarnings: It must be a whole number'],
    [{ version: 2 }, 'upgrade convopack'],
    [{ rules: [] }, 'rules must be a map'],
    [{ rules: { nonsense: 'off' } }, 'unknown rule "nonsense"'],
    [{ rules: { 'dangling-call': 'loud' } }, 'must be off, warn or error'],
    [{ policy: { ttl: 'soon' } }, 'policy.ttl must be'],
    [{ commands: { nonsense: {} } }, 'no command "nonsense"'],
    [{ commands: { validate: { strategy: 'recency' } } }, 'commands.validate: unknown key "strategy"'],
    [{ commands: { validate: { budget: 'lots' } } }, 'not a number of tokens'],
    [{ output: 'x' }, 'only be given on the command line'],
    [{ write: true }, 'only be given on the command line'],
    [{ commands: { proxy: { trail: 'x' } } }, 'only be given on the command line'],
    [{ commands: { validate: { updateBaseline: true } } }, 'only be given on the command line'],
  ])('refuses %j, as the command does', (config, cause) => {
    expect(conforms(config)).toBe(false);
    const { status, stderr } = validate(project(config), 'chat.jsonl');
    expect(status).toBe(2);
    expect(stderr).toMatch(/^convopack: \S+convopack.config.json: .*\n$/);
    expect(stderr).toContain(cause);
  });

  it('has no key that names a command to run or a file to write', () => {
    const keys = Object.keys(schema.properties);
    for (const key of ['summarize', 'output', 'outDir', 'report', 'rejects', 'trail']) expect(keys).not.toContain(key);
  });
});
