import type { Finding } from '../../rules/rule.js';
import { type Paint, placeOf, safe } from '../terminal.js';
import type { MakeReporter } from './reporter.js';

export function describeFinding(finding: Finding, paint: Paint): string {
  const { severity, rule, message, path } = finding;
  const level = severity === 'error' ? paint.red(severity) : paint.yellow(severity);
  return [placeOf(finding), level, paint.bold(rule), safe(message), path && paint.dim(`at ${safe(path)}`)]
    .filter(Boolean)
    .join('  ');
}

function adviceFor({ refusal, severity, fixable }: Finding): string[] {
  const fix = severity === 'error' ? '`convopack repair` fixes it' : '`convopack repair --strict` fixes it';
  return [
    ...(refusal ? [`the provider ${severity === 'error' ? 'will' : 'may'} answer: ${refusal}`] : []),
    fixable ? fix : '`convopack repair` cannot fix it',
  ];
}

export const text: MakeReporter = (paint) => {
  const advised = new Set<string>();
  return {
    finding(finding) {
      const advice = adviceFor(finding)
        .map((line) => `    ${paint.dim(line)}\n`)
        .join('');
      const isNew = !advised.has(finding.rule + advice);
      advised.add(finding.rule + advice);
      return `${describeFinding(finding, paint)}\n${isNew ? advice : ''}`;
    },
    end: () => '',
  };
};
