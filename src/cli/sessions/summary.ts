/** What the list of sessions needs from one file. It is plain data, so that any thread can work it out. */

import type { Chunk } from '../../document/chunks.js';
import { fileFindingsOf } from '../../document/findings.js';
import { parseChunk } from '../../document/sections.js';
import type { SessionIdentity } from '../../model/format.js';
import { isNote } from '../../model/notes.js';
import type { Transcript, Usage } from '../../model/transcript.js';
import { distinct } from '../../operations/stats/cost.js';
import { errorsOf } from '../../rules/validate.js';
import type { CommonSettings, Outcome } from '../scan.js';

export interface Summary extends Omit<SessionIdentity, 'prompts'> {
  format: string;
  model?: string;
  /** The size of the context, as the log records it. */
  context?: number;
  usage: Usage[];
  /** The rule of each error. */
  errors: string[];
}

export interface Summarized extends Outcome {
  summary?: Summary;
}

const TITLE_LENGTH = 200;

export function summarize(chunk: Chunk, settings: CommonSettings): Summarized {
  const [section] = parseChunk(chunk, settings, false);
  const transcript = section?.conversations[0]?.revision.transcript;
  if (!section || transcript?.format.kind !== 'session') return { conversations: 0 };
  const { format, model } = transcript;
  const identity = format.identify?.(transcript) ?? {};
  const summary = {
    id: identity.id,
    project: identity.project,
    title: shortened(sessionTitle(transcript, identity)),
    format: format.name,
    model,
    context: transcript.loggedContext?.()?.tokens,
    usage: [...distinct(transcript.usage?.() ?? [])],
    errors: [
      ...fileFindingsOf(section, settings).flatMap(({ severity, rule }) => (severity === 'error' ? rule : [])),
      ...section.conversations.flatMap(({ revision }) =>
        errorsOf(revision, settings).map(({ check }) => check.rule.name),
      ),
    ],
  };
  return { conversations: 1, summary };
}

/** A client wraps its own additions to a prompt in tags, before or after the user's words. */
const TAGGED = /<([\w-]+)>[\s\S]*?<\/\1>|<[\w-]+\/>/g;

function* promptsIn({ messages }: Transcript): Generator<string> {
  for (const { role, injected, parts } of messages)
    for (const part of role === 'user' && !injected ? parts : []) if (part.kind === 'text') yield part.text;
}

/** The name that a session was given, or else its first prompt. */
export function sessionTitle(transcript: Transcript, { title, prompts = [] }: SessionIdentity = {}): string {
  return title ?? (firstWordsOf(prompts) || firstWordsOf(promptsIn(transcript)));
}

function firstWordsOf(prompts: Iterable<string>): string {
  for (const prompt of prompts) {
    const words = prompt.slice(0, 20 * TITLE_LENGTH).replace(TAGGED, '');
    if (words.trim() && !isNote(words)) return words;
  }
  return '';
}

/** The copy through bytes keeps a title from holding on to the whole line that it was cut from. */
const shortened = (text: string): string =>
  Buffer.from(text.replace(/\s+/g, ' ').trim().slice(0, TITLE_LENGTH)).toString();
