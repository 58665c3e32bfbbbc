import { spawnSync } from 'node:child_process';
import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { BIN, scratch } from '../cli.js';

const versionOf = (program) => spawnSync(program, ['--version'], { encoding: 'utf8' }).stdout ?? '';
const hasScript = /util-linux/.test(versionOf('script'));

const SHELLS = {
  bash: ['bash --norc', 'eval "$(convopack completion bash)"'],
  zsh: ['zsh -f', 'autoload -U compinit; compinit -uD; eval "$(convopack completion zsh)"'],
  fish: ['fish --no-config', 'convopack completion fish | source'],
};

/** The keys that are typed after `convopack`, and the arguments that it is then run with. */
const CASES = [
  ['val\t--tar\tmis\t', 'validate|--target|mistral'],
  ['pack --strategy=imp\tmy\t', 'pack|--strategy=importance|my log.jsonl'],
  ['pack --output=my\t--out-dir o\tx', 'pack|--output=my log.jsonl|--out-dir|out/x'],
  ['validate --rule dangling-cal\tof\t', 'validate|--rule|dangling-call=off'],
  ['pack -b my\t', 'pack|-b|my'],
  ['proxy -- zzz-ser\tmy\\ l\t', 'proxy|--|zzz-server|my log.jsonl'],
  // The line is then erased, so only Tab could have run what it holds.
  ['pack "$(convopack ran)" -\t\x15convopack erased', 'erased'],
];

for (const [shell, [start, load]] of Object.entries(SHELLS)) {
  it.skipIf(!hasScript || !versionOf(shell))(`completes on Tab in ${shell}`, () => {
    const home = scratch({ 'my log.jsonl': '', 'other.txt': '' });
    for (const folder of ['bin', 'out']) mkdirSync(join(home, folder));
    const recorder = `#!/bin/sh
      case $1 in completion | __complete) exec '${process.execPath}' '${BIN}' "$@" ;; esac
      IFS='|'; echo "$*" >> bin/calls`;
    writeFileSync(join(home, 'bin/convopack'), recorder, { mode: 0o755 });
    symlinkSync('convopack', join(home, 'bin/zzz-server'));
    const { stdout } = spawnSync('script', ['-qec', start, '/dev/null'], {
      input: [load, ...CASES.map(([keys]) => `convopack ${keys}`), 'exit', ''].join('\n'),
      cwd: home,
      env: { HOME: home, PATH: `${home}/bin:${process.env.PATH}`, TERM: 'dumb' },
      encoding: 'utf8',
      timeout: 60_000,
    });
    const calls = readFileSync(join(home, 'bin/calls'), 'utf8').trimEnd().split('\n');
    expect(calls, stdout).toEqual(CASES.map(([, args]) => args));
  });
}
