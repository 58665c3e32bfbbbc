import { insertMessage } from '../../model/edits.js';
import { NO_REPLY, USER_FILLER } from '../../model/notes.js';
import { defineRule } from '../../model/rule.js';
import type { Message } from '../../model/transcript.js';
import { systemFinder } from '../../model/units.js';
import { lazy } from '../../util/collections.js';
import { converse, user } from '../examples.js';
import { templateRefuses } from './template.js';

export const sameRoleTwice = defineRule({
  name: 'same-role-twice',
  severity: { hosts: { mistral: 'warning', 'self-hosted': 'error' }, portable: false },
  summary:
    "Two messages in a row have one role. Some models on Bedrock refuse that, and so do the chat templates of Gemma and Mistral. It is an error only where the model's template is known.",
  remedy:
    'Joins them into one message. Where that would lose something, puts a short message of the other role between them.',
  refusals: {
    bedrock: 'A conversation must alternate between user and assistant roles.',
    chat: 'After the optional system message, conversation roles must alternate user and assistant roles except for tool calls and results.',
  },
  alsoKnownAs: [
    'roles must alternate between "user" and "assistant"',
    'Conversation roles must alternate user/assistant/user/assistant/...',
  ],
  recognizedBy: [/(must|should) alternate|(successive|consecutive) (user|assistant)|2 or more assistant messages/],
  sources: ['Portkey-AI/gateway#748', 'mistralai/mistral-vibe#255', 'nextai-translator/raycast-openai-translator#34'],
  example: { broken: converse([user([{ text: 'Tide at Brest?' }]), user([{ text: 'In local time.' }])]) },
  check(context, report) {
    const { messages, format } = context.transcript;
    const { alternates, joinsAssistant } = format.turns;
    const refuses = templateRefuses(context, 'alternates');
    // Where the API joins such messages itself, no template sees them apart.
    if (!alternates && (refuses === false || joinsAssistant || format.kind === 'session')) return;
    const wasSystem = lazy(() => systemFinder(context.revision));
    const runs: Message[][] = [];
    for (const message of messages) {
      const run = runs.at(-1);
      if (run?.[0]?.role === message.role) run.push(message);
      else runs.push([message]);
    }
    for (const run of runs) {
      const [first, ...rest] = run;
      if (rest.length === 0 || (first?.role !== 'user' && first?.role !== 'assistant')) continue;
      // Results in a second message are misplaced, which is another rule's finding.
      if (rest.some(({ parts }) => parts[0]?.kind === 'result')) continue;
      // Nothing may come between a call and its result.
      const canPart = run.slice(0, -1).every(({ parts }) => parts.every(({ kind }) => kind !== 'call'));
      const [role, filler] =
        first.role === 'user' ? (['assistant', NO_REPLY] as const) : (['user', USER_FILLER] as const);
      // Instructions that are joined to a question could no longer be pinned without it.
      const joined = run.some(wasSystem()) ? [] : (format.write?.join?.(run) ?? []);
      const edits =
        joined.length > 0 || !canPart ? joined : rest.map(({ index }) => insertMessage(index, role, filler));
      report({
        at: rest[0],
        message: `${run.length} ${first.role} messages follow one another`,
        warnOnly: !refuses,
        fix: edits.length > 0 ? () => edits : undefined,
      });
    }
  },
});
