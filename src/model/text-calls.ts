/**
 * Finds calls that are written as text, in a protocol that no adapter reads, and the observations that answer them.
 * People paste commands and their output too, so a common form needs more evidence than one that only agents use.
 */
import { increase } from '../util/collections.js';
import { isNote } from './notes.js';
import type { Pairing } from './pairing.js';
import type { Message, Text, Transcript } from './transcript.js';

export interface TextCall {
  /** The text that ends on the call. */
  part: Text;
  /** How it is written, as in "a fenced command". */
  form: string;
  /** The message that answers it. */
  observation?: Message;
}

interface Candidate extends TextCall {
  /** Only an agent's protocol has this form. */
  isSure: boolean;
  /** The text of the message after it. */
  reply: string;
}

const ACTION_TAG =
  /^(tool|function|invoke|execute|exec|bash|shell|terminal|cmd|command|run|search|browse|python|ipython|action|call|api|mcp|use|(read|write|list|edit|replace)(?=[_-]))([_-]\w+|calls?)?$/i;
/** Tags that only mark up a reply. A text that ends on one calls nothing. */
const PROSE_TAG =
  /^(\w*(answer|response|reply|solution|summary|result|output|completion)|think\w*|reason\w*|final\w*|html|body|div|span|p|a|b|i|li|[uo]l|table|svg|script|style|details|sup|cite|ref|s)$/i;
/** The tokens and tags with which open models begin a call. A stop sequence often cuts the closing one off. */
export const CALL_OPENER =
  /<tool_call>\s*[{<\w]|<function=[\w.-]+>|<functioncall>\s*\{|<invoke name=|<details type="tool_calls"|\[TOOL_CALLS\]|<\|python_tag\|>|<[|｜]tool[_▁]call/;
const REACT = /^\W{0,2}Action(?: \d+)?\W{0,2}:\W{0,3}[\w .-]{1,60}(?:\s*\n\W{0,2}Action Input(?: \d+)?\W{0,2}:|[[({])/m;
/** In some environments an action is plain words, as in "Action: go to the desk". */
const ACTION_LINE = /(?:^|\n)\W{0,2}Act(?:ion)?(?: \d+)?\W{0,2}:[^\n]+$/i;
const THOUGHT = /^\W{0,2}(Thought|Think|Action)( \d+)?\W{0,2}:/i;
/** Matches a call whose output is written into the same text, straight after it. */
const INLINE_OUTPUT =
  /<\/(?:search|code|python|execute|tool\w*)>\s*<(?:information|observation|interpreter|(?:tool_)?(?:result|output|response))>|```\s*```output\n/;
const JSON_CALL =
  /^\s*(?:```\w*\s*)?\[?\s*\{[\s\S]{0,2000}?["'](?:name|tool|tool_name|function|action|command)["']\s*:\s*["'{][\s\S]{0,300}?["'](?:arguments|args|parameters|params|(?:action_|tool_)?input)["']\s*:/;
const CODE_CALL = /(?:^|\n)(?:\[[\w ]+\(|\W{0,2}[\w.]+[([])[^\n]*[)\]]$/;

/** How a harness opens an observation. A person hardly writes these. */
const OBSERVATION =
  /^\W{0,4}(observations?( \d+)?\W{0,3}[:>\n]|execution (result|output)|(tool|function|api|command)[ _-]?(call[ _-])?(result|response|output|return)s?\W{0,2}[:>\n\]]|(tool|function|command) \S+ (returned|result)|result of (the )?(tool|function|calling)|exit[ _]?code:|returncode>|the output of the|\w+( for [^\n]*)?\] result:)|^```(tool_)?outputs?\n/i;
/** A label or tag that opens a message. */
const OPENER = /^(<[\w-]+[ >]|\[[\w -]+\]|[A-Za-z][\w ]{1,30}:)/;
/** Labels with which a person reports a failure, and which are therefore no harness's frame. */
const COMPLAINT = /error|exception|traceback|warning/i;

const PROSE = 'prose that an observation answers';

function firstTextOf(message: Message | undefined): string {
  for (const part of message?.parts ?? []) if (part.kind === 'text') return part.text.trim();
  return '';
}

const opensAsOutput = (text: string): boolean => OBSERVATION.test(text.length > 300 ? text.slice(0, 300) : text);

/** Whether a message opens as a tool's output does. */
export const isObservation = (message: Message | undefined): boolean => opensAsOutput(firstTextOf(message));

/** The form of the call on which a text ends, if it may be one. */
function formOf(text: string): Pick<Candidate, 'form' | 'isSure'> | undefined {
  const last = text.at(-1);
  const tag = last === '>' ? /<\/([\w:.-]+)>$|<([\w:.-]+)[^<>]*\/>$/.exec(text.slice(-300)) : undefined;
  const name = tag?.[1] ?? tag?.[2];
  if (name && !PROSE_TAG.test(name)) return { form: `a <${name.slice(0, 40)}> tag`, isSure: ACTION_TAG.test(name) };
  const isFenced = text.endsWith('```');
  // A protocol that is only explained is quoted as code, or is followed by prose.
  const hasTag = text.includes('<');
  const opener = hasTag || text.includes('[TOOL_') ? CALL_OPENER.exec(text) : undefined;
  if (opener && !text.slice(0, opener.index + 1).includes('`'))
    return { form: "a chat template's tags", isSure: !isFenced };
  if ((text.includes('Act') || text.includes('ACT')) && (ACTION_LINE.test(text.slice(-500)) || REACT.test(text))) {
    const endsOnInput = /\nAction Input:[^\n]*$/.test(text.slice(-500));
    return { form: "ReAct's Action", isSure: !isFenced && (endsOnInput || THOUGHT.test(text)) };
  }
  if ((hasTag || text.includes('```output')) && INLINE_OUTPUT.test(text))
    return { form: 'a call with its output after it', isSure: true };
  if (isFenced) return { form: 'a fenced command', isSure: text.includes('```tool_') };
  if (last === '}' || last === ']') {
    if (JSON_CALL.test(text) && !text.includes('"properties"')) return { form: 'JSON', isSure: true };
    if (last === '}') return { form: 'JSON', isSure: false };
  }
  return (last === ')' || last === ']') && CODE_CALL.test(text.slice(-500))
    ? { form: 'a line of code', isSure: false }
    : undefined;
}

/** The text on which a message ends, unless it has a call that was read. */
function lastTextOf({ parts }: Message): Text | undefined {
  let last: Text | undefined;
  for (const part of parts) {
    if (part.kind === 'call') return undefined;
    if (part.kind === 'text') last = part;
  }
  return last;
}

function candidatesIn(messages: readonly Message[], onlyTags: boolean): Candidate[] {
  const candidates: Candidate[] = [];
  for (const message of messages) {
    if (message.role !== 'assistant') continue;
    const part = lastTextOf(message);
    if (!part || (onlyTags && !part.text.includes('<'))) continue;
    const form = formOf(part.text.trimEnd());
    if (onlyTags && !form?.isSure) continue;
    const next = messages[message.index + 1];
    const reply = firstTextOf(next);
    const observation = next?.role === 'assistant' || isNote(reply) ? undefined : next;
    if (form) candidates.push({ part, ...form, observation, reply: observation ? reply : '' });
    else if (observation && opensAsOutput(reply))
      candidates.push({ part, form: PROSE, isSure: false, observation, reply: '' });
  }
  return candidates;
}

/** What a harness puts around every observation: a label, a tag, or a last line such as a shell's prompt. */
function frameOf(reply: string): string | undefined {
  const opener = OPENER.exec(reply)?.[0];
  if (opener) return COMPLAINT.test(opener) ? undefined : opener;
  const lastLine = reply.slice(reply.lastIndexOf('\n') + 1);
  return lastLine !== reply && /[$#>]$/.test(lastLine) ? lastLine : undefined;
}

/** The candidates that the rest of the conversation shows to be calls. */
function confirmed(candidates: readonly Candidate[], { messages, preamble }: Transcript): Candidate[] {
  const firstAnswer = messages.findIndex(({ role }) => role === 'assistant');
  const prompts = [preamble, ...messages.slice(0, firstAnswer)].map(firstTextOf);
  const frames = new Map<string | undefined, number>();
  const forms = new Map<string, number>();
  for (const { reply, form, observation } of candidates) {
    increase(frames, frameOf(reply));
    if (observation) increase(forms, form);
  }
  const marked = candidates.filter(({ observation }) => isObservation(observation)).length;
  const replies = messages.filter(
    ({ role }, index) => role !== 'assistant' && messages[index - 1]?.role === 'assistant',
  );

  const isFramed = ({ reply, form }: Candidate): boolean => {
    const frame = frameOf(reply);
    // The person's own messages may all open alike, as in "Question:".
    if (!frame || prompts.some((prompt) => prompt.startsWith(frame))) return false;
    const isTagged = frame.startsWith('<') && form.startsWith('a <');
    return isTagged || (frames.get(frame) ?? 0) > 1;
  };
  /** The prompt shows the form and speaks of running it, and the assistant uses it in nearly every turn. */
  const isTaught = ({ form }: Candidate): boolean => {
    const sample = form === 'a fenced command' ? '```' : /<[^>]+/.exec(form)?.[0];
    const uses = forms.get(form) ?? 0;
    return (
      sample !== undefined &&
      uses >= Math.max(sample === '```' ? 3 : 2, 0.8 * replies.length) &&
      prompts.some((prompt) => prompt.includes(sample) && /\b(execut|observation|tool|environment)/i.test(prompt))
    );
  };
  return candidates.filter((candidate) => {
    const { isSure, observation, form } = candidate;
    if (isSure) return true;
    if (!observation) return false;
    // A result with an id had a call with that id, which a trimmer may have removed. Prose before a result is no call.
    if (observation.role === 'tool') {
      const lacksId = observation.parts.some((part) => part.kind === 'result' && !part.id);
      return lacksId && /^\s*([[{<`]|[\w.]+\()/.test(candidate.part.text);
    }
    if (isObservation(observation)) return form !== PROSE || marked > 1 || /```|<\//.test(candidate.part.text);
    return isFramed(candidate) || isTaught(candidate);
  });
}

export function textCallsIn(transcript: Transcript, { exchanges }: Pairing): TextCall[] {
  // A client that keeps sessions has calls of its own, and the text in them is talk.
  if (transcript.format.kind === 'session') return [];
  // Where the model has real calls, a command in its text is for a person to run, and only a call's tags count.
  const hasRealCalls = exchanges.length > 0;
  const candidates = candidatesIn(transcript.messages, hasRealCalls);
  return hasRealCalls || candidates.length === 0 ? candidates : confirmed(candidates, transcript);
}
