/** docs/rules.md. Each mended example is what `repair` really writes, where it has a fix. */
import { firstSentenceOf } from '../../src/cli/reporters/reporter.js';
import { abridged, scopeOf, showExample } from '../../src/cli/views/rule.js';
import type { Rule } from '../../src/model/rule.js';
import { RULES } from '../../src/registry.js';

const INTRODUCTION = `<!-- Made by \`npm run docs\` from the rules' own files. Edit those, not this page. -->

# Rules

\`convopack explain RULE\` prints an entry of this page, and \`convopack explain "TEXT"\` finds the rule behind a provider's error.

An **error** is a fault that the provider refuses. A **warning** is one that only some models or hosts refuse, or that is accepted but harmful. Some rules report a warning in place of an error where the model or the instance leaves a doubt. A rule that applies with a target also applies when [the model's name implies that host](reference/models.md#hosts).

\`--rule NAME=off|warn|error\`, or \`rules\` in the [config file](reference/config.md), changes the severity of a rule that applies. \`repair\` fixes errors. It fixes warnings under \`--strict\`, or when they come from a \`--target\` that you named.`;

export async function ruleReference(): Promise<string> {
  const rules = RULES.toSorted((a, b) => (a.name < b.name ? -1 : 1));
  const index = rules
    .map(({ name, summary }) => `- [${name}](#${name}): ${prose(firstSentenceOf(summary))}`)
    .join('\n');
  return `${[INTRODUCTION, index, ...(await Promise.all(rules.map(entryOf)))].join('\n\n')}\n`;
}

async function entryOf(rule: Rule): Promise<string> {
  const { flags, broken, mended } = await showExample(rule);
  const facts = [
    ...scopeOf(rule).map((line) => `- ${line}`),
    ...Object.entries(rule.refusals ?? {}).map(([api, text]) => `- The ${api} API answers: ${codeSpan(text)}`),
    `- Repair: ${prose(rule.remedy ?? 'none, because only you can know the right fix.')}`,
    ...(rule.advice ? [`- If \`validate\` finds nothing: ${prose(rule.advice)}`] : []),
    ...(rule.sources ? [`- On record: ${rule.sources.map(citation).join(', ')}.`] : []),
  ];
  return [
    `## ${rule.name}`,
    prose(rule.summary),
    facts.join('\n'),
    `Broken${flags && `, with \`${flags}\``}:`,
    fenced(abridged(broken)),
    'Mended:',
    fenced(abridged(mended)),
  ].join('\n\n');
}

function citation(source: string): string {
  const [, repository, number] = /^(\S+)#(\d+)$/.exec(source) ?? [];
  if (repository) return `[${source}](https://github.com/${repository}/issues/${number})`;
  return source.startsWith('https:') ? `<${source}>` : prose(source);
}

/** As Biome writes it, so that the page passes its check as it is made. */
function codeSpan(text: string): string {
  if (!text.includes('`')) return `\`${text}\``;
  return /^`|`$/.test(text) ? `\`\` ${text} \`\`` : `\`\`${text}\`\``;
}

function fenced(lines: readonly string[]): string {
  const fence = lines.some((line) => line.includes('```')) ? '````' : '```';
  return [`${fence}jsonl`, ...lines, fence].join('\n');
}

/** Outside a code span, Markdown would take `<tool_call>` for HTML. */
const prose = (text: string): string => text.replace(/`[^`]*`|</g, (match) => (match === '<' ? '&lt;' : match));
