import { spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { parse, stringify } from 'yaml';
import { jsonl, scratch } from '../cli.js';
import { broken, doubtful, isMissing, ROOT, read, sound, validate } from './logs.js';

const action = parse(read(ROOT, 'action.yml'));

/** Runs the action's steps as the runner does. */
function runAction(workspace, given = {}) {
  const expand = (text) =>
    text.replace(/\$\{\{ (\S+) \}\}/g, (_, name) => {
      const input = name.replace('inputs.', '');
      return name === 'github.action_path' ? ROOT : (given[input] ?? action.inputs[input].default ?? '');
    });
  const results = action.runs.steps.map((step) => {
    const folder = expand(step['working-directory']);
    const inputs = Object.entries(step.env ?? {}).map(([name, value]) => [name, expand(value)]);
    return spawnSync('bash', ['--noprofile', '--norc', '-eo', 'pipefail', '-c', step.run], {
      cwd: folder === ROOT ? ROOT : join(workspace, folder),
      env: {
        PATH: `${dirname(process.execPath)}:${process.env.PATH}`,
        GITHUB_ACTION_PATH: ROOT,
        GITHUB_WORKSPACE: workspace,
        ...Object.fromEntries(inputs),
      },
      encoding: 'utf8',
    });
  });
  return results.find(({ status }) => status !== 0) ?? results.at(-1);
}

const workspace = () =>
  scratch({
    'broken log.jsonl': jsonl([sound(), broken()]),
    'doubtful.jsonl': jsonl([doubtful()]),
    'strict.json': '{"strict":true}',
  });

describe('the action', () => {
  it('checks the whole checkout and annotates, with no inputs', () => {
    expect(runAction(workspace())).toMatchObject({
      status: 1,
      stdout: expect.stringMatching(/^::error file=broken log.jsonl,line=2,/),
    });
  });

  it.each([
    [{}, 0],
    [{ paths: 'doubt*.jsonl\n  broken log.jsonl\n' }, 1],
    [{ strict: 'true' }, 1],
    [{ strict: 'yes' }, 2],
    [{ 'max-warnings': '0' }, 1],
    [{ budget: '10' }, 1],
    [{ target: 'nowhere' }, 2],
    [{ config: 'strict.json' }, 1],
    [{ config: 'strict.json', strict: 'false' }, 0],
    [{ args: '--quiet\n--rule invalid-arguments=error' }, 1],
  ])('passes on %j', (inputs, status) => {
    expect(runAction(workspace(), { paths: 'doubtful.jsonl', ...inputs }).status).toBe(status);
  });

  it('uses a baseline, and writes a report', () => {
    const folder = workspace();
    validate(folder, '--baseline', 'known.json', '--update-baseline', 'broken log.jsonl');
    expect(runAction(folder, { baseline: 'known.json', output: 'r.sarif' }).status).toBe(0);
    expect(JSON.parse(read(folder, 'r.sarif')).runs[0].results).toMatchObject([{ ruleId: 'invalid-arguments' }]);
  });

  it('never reads an input as shell code', () => {
    for (const { run } of action.runs.steps) expect(run).not.toContain('${{');
    const folder = workspace();
    const text = '"; $(touch ran) `touch ran`';
    expect(runAction(folder, { paths: text, args: text, target: text }).status).toBe(2);
    expect(existsSync(join(folder, 'ran'))).toBe(false);
  });
});

describe.skipIf(isMissing('actionlint'))('actionlint', () => {
  function lint(workflow) {
    const folder = scratch({ 'action.yml': read(ROOT, 'action.yml') });
    mkdirSync(join(folder, '.git'));
    mkdirSync(join(folder, '.github/workflows'), { recursive: true });
    writeFileSync(join(folder, '.github/workflows/logs.yml'), workflow);
    const { status, stdout, stderr } = spawnSync('actionlint', { cwd: folder, encoding: 'utf8' });
    return status === 0 ? 'clean' : stdout + stderr;
  }
  const recipes = Array.from(read(ROOT, 'docs/guides/ci.md').matchAll(/```yaml\n(name: .*?)```/gs), ([, recipe]) =>
    recipe.replace(/OWNER\/convopack@\S+/, './'),
  );

  it("accepts the action's metadata, and the workflows in the docs", () => {
    expect(recipes.map(lint)).toEqual(['clean', 'clean']);
    expect(lint(recipes[0].replace('paths:', 'pahts:'))).toContain('input "pahts" is not defined');
  });

  // It looks into the steps of workflows alone, so the action's are put in one.
  it("accepts the action's steps", () => {
    const inputs = Object.fromEntries(Object.keys(action.inputs).map((name) => [name, { type: 'string' }]));
    const jobs = { action: { 'runs-on': 'ubuntu-latest', steps: action.runs.steps } };
    expect(lint(stringify({ on: { workflow_call: { inputs } }, jobs }))).toBe('clean');
  });
});
