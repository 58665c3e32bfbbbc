import { convopack } from '../cli.js';

/** The exit status, the findings and the summary of `validate`. */
export function validated(args, input = '') {
  const { status, stdout } = convopack(['validate', '--format', 'json', ...args], { input });
  return { status, ...JSON.parse(stdout) };
}

export const errorsIn = ({ findings }) =>
  findings.filter(({ severity }) => severity === 'error').map(({ rule, line }) => `${rule}:${line}`);
