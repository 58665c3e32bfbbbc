import { cpSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { buildSync, transformSync } from 'esbuild';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { RULES } from '../../src/registry.js';
import { ROOT, read } from '../ci/logs.js';
import { addApps, expectToBeSmall, expectToFitAnEdgeHost, referenceResult, resultOf, vocabulariesIn } from './apps.js';
import { run } from './support.js';

const project = mkdtempSync(join(tmpdir(), 'convopack-'));
let reference: unknown;

// The build is copied, not linked, so that it cannot reach this project's own dependencies.
beforeAll(() => {
  for (const name of ['package.json', 'dist'])
    cpSync(join(ROOT, name), join(project, 'node_modules/convopack', name), { recursive: true });
  writeFileSync(join(project, 'package.json'), '{"type":"module"}');
  addApps(project);
  reference = referenceResult(project);
});
afterAll(() => rmSync(project, { recursive: true }));

function bundle(contents, outfile, options) {
  const { warnings } = buildSync({
    stdin: { contents, resolveDir: project },
    outfile: join(project, outfile),
    bundle: true,
    minify: true,
    format: 'esm',
    ...options,
  });
  expect(warnings).toEqual([]);
  return read(project, outfile);
}

const print = (code, ...flags) => run(project, process.execPath, ...flags, '--input-type=module', '-e', code).trim();

it.each([
  ['esm', 'browser', 'browser.mjs'],
  ['esm', 'node', 'node.mjs'],
  ['cjs', 'node', 'node.cjs'],
])('works when esbuild bundles it as %s for %s', (format, platform, outfile) => {
  expectToFitAnEdgeHost(bundle("export * from './uses-everything.js'", outfile, { format, platform }));
  expect(resultOf(project, outfile)).toEqual(reference);
});

it('needs neither Buffer nor process', () => {
  const code = `
    const { stdout } = process;
    const { run } = await import('./uses-everything.js');
    globalThis.Buffer = globalThis.process = undefined;
    stdout.write(JSON.stringify(await run()));`;
  expect(JSON.parse(print(code))).toEqual(reference);
});

describe('require', () => {
  it('works on a Node that cannot require an ES module', () => {
    writeFileSync(join(project, 'app.cjs'), transformSync(read(project, 'uses-everything.js'), { format: 'cjs' }).code);
    const flags = process.features.require_module ? ['--no-experimental-require-module'] : [];
    expect(resultOf(project, 'app.cjs', ...flags)).toEqual(reference);
  });

  it.runIf(process.features.require_module)('gives the same classes as import on a Node that can', () => {
    const code = "import('convopack').then((esm) => console.log(esm.BudgetError === require('convopack').BudgetError))";
    expect(run(project, process.execPath, '-e', code)).toBe('true\n');
  });

  it.each([
    ['node16', 'use.cts'],
    ['nodenext', 'use.mts'],
  ])('has types under module %s, in %s', (module, file) => {
    const code = `
      import { pack } from 'convopack';
      import { prepareStep } from 'convopack/ai-sdk';
      import { packMessages } from 'convopack/langchain';
      // @ts-expect-error: a budget is no list
      export const misuse = () => [pack([], { budget: [] }), prepareStep, packMessages];`;
    writeFileSync(join(project, file), code);
    const flags = ['--noEmit', '--strict', '--module', module, '--target', 'es2022'];
    run(project, join(ROOT, 'node_modules/.bin/tsc'), ...flags, file);
  });
});

describe('an app that only validates', () => {
  const VALIDATES = "export * from './only-validates.js';";
  const rulesBroken = (file, options) =>
    print(`
      import { rulesBroken } from './${file}';
      try { console.log(rulesBroken(${JSON.stringify(options)}).sort().join()) } catch (error) { console.log(error.code, error.message) }`);

  it('is small, and says what it lacks if it is asked to count', () => {
    expectToBeSmall(bundle(VALIDATES, 'small.mjs'));
    expect(rulesBroken('small.mjs', {})).toBe('orphan-result');
    expect(rulesBroken('small.mjs', { budget: 5, tokenizer: 'approx' })).toBe('orphan-result,over-budget');
    expect(rulesBroken('small.mjs', { budget: 5 })).toMatch(/^NO_VOCABULARY .*includeVocabularies\(\)/);
  });

  it.each([
    ['asks for the vocabularies', "import { includeVocabularies } from 'convopack'; includeVocabularies();"],
    ['has pack too', "export { pack } from 'convopack';"],
    ['has stats too', "export { stats } from 'convopack';"],
    ['has collapse too', "export { collapse } from 'convopack';"],
    ['has prepareStep too', "export { prepareStep } from 'convopack/ai-sdk';"],
    ['has packMessages too', "export { packMessages } from 'convopack/langchain';"],
  ])('checks a budget if it %s', (_, more) => {
    bundle(VALIDATES + more, 'counts.mjs');
    expect(rulesBroken('counts.mjs', { budget: 5 })).toBe('orphan-result,over-budget');
  });

  it('checks a budget when it is not bundled', () => {
    expect(rulesBroken('only-validates.js', { budget: 5 })).toBe('orphan-result,over-budget');
  });
});

it("leaves out the rules' documentation and the flags' help", () => {
  const code = bundle("export { validate } from 'convopack'", 'rules.mjs');
  expect(RULES.filter(({ name }) => !code.includes(name))).toEqual([]);
  expect(RULES.filter(({ summary }) => code.includes(summary))).toEqual([]);
  expect(RULES.filter(({ remedy }) => remedy && code.includes(remedy))).toEqual([]);
  expect(code).not.toMatch(/\b(broken|negatedHelp):|--budget </);
});

it('leaves the vocabularies out of all else that does not count', () => {
  const code = bundle("export { audit, convert, createCollapser, repair, validatePairs } from 'convopack'", 'rest.mjs');
  expect(vocabulariesIn(code)).toBe(0);
});

it('leaves them out of the CLI, which reads tables that are ready made', () => {
  const files = readdirSync(join(ROOT, 'dist/cli')).filter((name) => /\.c?js$/.test(name));
  expect(files.length).toBeGreaterThan(0);
  expect(files.filter((name) => vocabulariesIn(read(ROOT, `dist/cli/${name}`)) > 0)).toEqual([]);
});
