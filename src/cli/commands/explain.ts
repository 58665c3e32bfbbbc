import { readFileSync } from 'node:fs';
import type { Command } from 'commander';
import { standardOutput } from '../../node/output.js';
import { adviceFor, rulesMatching, rulesNamedLike } from '../../operations/explain.js';
import { ConvopackError } from '../../util/errors.js';
import { withExamples } from '../flags.js';
import { flow } from '../flow.js';
import { paintFor, terminalWidth } from '../terminal.js';

export function register(program: Command): void {
  const command = program
    .command('explain')
    .description("describe a rule, or find it from a provider's error")
    .argument(
      '[rule-or-error...]',
      "a rule's name, the text of an error, or - to read that from standard input; with none, lists the rules",
    )
    .action((words: string[]) => run(words.join(' ')));
  withExamples(
    command,
    'convopack explain dangling-call',
    "convopack explain 'tool_use ids were found without tool_result blocks'",
  );
}

async function run(given: string): Promise<void> {
  const { renderAdvice, renderRule, renderRuleList } = await import('../views/rule.js');
  const [paint, width] = [paintFor(1), terminalWidth()];
  if (!given) return standardOutput.write(renderRuleList(paint, width));
  const query = given === '-' ? readFileSync(0, 'utf8') : given;
  const [rule, ...others] = rulesMatching(query);
  const advice = rule ? undefined : adviceFor(query);
  if (advice) return standardOutput.write(renderAdvice(advice, paint, width));
  if (!rule) {
    const near = rulesNamedLike(query).map(({ name }) => name);
    const hint =
      near.length > 0
        ? `did you mean ${near.slice(0, 5).join(', ')}?`
        : '`convopack explain` lists the rules, and `convopack validate` checks the log itself';
    throw new ConvopackError(`no rule has that name or leads to that error: ${hint}`);
  }
  standardOutput.write(await renderRule(rule, paint, width));
  if (others.length === 0) return;
  const names = others.map(({ name }) => name).join(', ');
  const rows = flow(`The same answer can come from ${names}. \`convopack validate\` tells which, and where.`, width);
  standardOutput.write(`\n${rows.join('\n')}\n`);
}
