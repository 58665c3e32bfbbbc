import { spawnSync } from 'node:child_process';
import { describe, expect, it } from 'vitest';
import { describeProgress } from '../../src/cli/progress.js';
import { BIN, scratch } from '../cli.js';
import { log } from './logs.js';

it('shows the share, the rate and the time left', () => {
  expect(describeProgress(250e6, 1e9, 25)).toBe('██████░░░░░░░░░░░░░░░░░░ 25%  250 MB of 1.0 GB  10 MB/s  1:15 left');
  expect(describeProgress(3e6, Number.NaN, 4)).toBe('3 MB  750 kB/s');
});

/** util-linux's `script` gives a command a terminal. */
const hasScript = /util-linux/.test(spawnSync('script', ['--version'], { encoding: 'utf8' }).stdout ?? '');

describe.runIf(hasScript)('on a terminal', () => {
  function screenOf(command) {
    const cwd = scratch({ log: log(1), large: log(300) });
    const env = { PATH: process.env.PATH, TERM: 'xterm', NO_COLOR: '1', NODE: process.execPath, BIN };
    return spawnSync('script', ['-qec', command, '/dev/null'], { cwd, env, encoding: 'utf8' }).stdout;
  }
  /** More than a pipe holds comes first, so the pause begins only once convopack is reading. */
  const slowly = '(cat large; sleep 1.2; cat log) | "$NODE" "$BIN" validate';

  it('appears after a second, and is gone before anything else is printed', () => {
    const screen = screenOf(slowly);
    expect(screen).toMatch(/B\/s\r/);
    const remains = screen.split('\r\n').map((line) => line.split('\x1b[K').at(-1));
    expect(remains.join('\n')).not.toContain('B/s');
    expect(remains.at(-2)).toMatch(/^\r?Checked 301 conversations/);
  });

  it('does not appear in a short run, with --quiet, or in a file', () => {
    const screen = screenOf(`"$NODE" "$BIN" validate log; ${slowly} -q; ${slowly} 2> errors; cat errors`);
    expect(screen).toContain('Checked 301 conversations');
    expect(screen).not.toContain('\x1b');
  });
});
