import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { assistant, calling, chatCall, tool, user } from '../../src/rules/examples.js';
import { convopack } from '../cli.js';

export const ROOT = fileURLToPath(new URL('../..', import.meta.url));

export const sound = (question = 'Tide?') => ({
  messages: [user(question), calling(chatCall('call_0')), tool('call_0'), assistant()],
});

/** One error: `dangling-call`. */
export const broken = (question = 'Tide?', id = 'call_0', name = 'tide') => ({
  messages: [user(question), calling(chatCall(id, name)), user('Hello?')],
});

/** One warning: `invalid-arguments`. */
export const doubtful = () => ({
  messages: [user(), calling(chatCall('call_0', 'tide', '{"port":')), tool('call_0'), assistant()],
});

export const validate = (cwd, ...args) => convopack(['validate', ...args], { cwd });

export function findings(cwd, ...args) {
  const { status, stdout, stderr } = validate(cwd, '--format', 'json', ...args);
  return { status, stderr, ...JSON.parse(stdout) };
}

export const read = (...path) => readFileSync(join(...path), 'utf8');

export const isMissing = (program) => spawnSync(program, ['--version']).error !== undefined;
