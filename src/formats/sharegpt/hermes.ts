/** Hermes writes calls and results as tagged stretches of a message's text. A part's path ends in its stretch's index. */
import { type Change, patch, set } from '../../json/patch.js';
import { textOf } from '../../json/text.js';

import { isBlank } from '../../model/notes.js';
import type { Message } from '../../model/transcript.js';
import { textPart } from '../kit/content.js';
import { callIn, insideOf, joinStretches, resultIn } from '../kit/tags.js';

const TAGS = { assistant: 'tool_call', tool: 'tool_response' } as const;

function tagOf({ role, raw }: Message): string | undefined {
  // Some datasets put results in the human's turn.
  if (role === 'user') return textOf(raw.value).trimStart().startsWith('<tool_response>') ? TAGS.tool : undefined;
  return role === 'assistant' || role === 'tool' ? TAGS[role] : undefined;
}

/** Cuts a message's text into stretches that join to the same text. The space after a closing tag goes with that tag. */
function stretchesOf(message: Message): string[] {
  const tag = tagOf(message);
  const text = textOf(message.raw.value);
  return (tag ? text.split(new RegExp(`(<${tag}>.*?(?:</${tag}>\\s*|$))`, 's')) : [text]).filter(Boolean);
}

export function readTagged(message: Message): void {
  const tag = tagOf(message);
  const stretches = stretchesOf(message);
  const untagged = message.role === 'tool' && !stretches.some((stretch) => stretch.startsWith(`<${tag}>`));
  (untagged && stretches.length === 0 ? [''] : stretches).forEach((stretch, index) => {
    const path = ['value', index];
    if (untagged) message.parts.push(resultIn(message, path, stretch, stretch));
    else if (tag && stretch.startsWith(`<${tag}>`)) {
      const body = insideOf(stretch, tag);
      message.parts.push((tag === TAGS.tool ? resultIn : callIn)(message, path, stretch, body));
    } else if (!isBlank(stretch)) message.parts.push(textPart(message, path, stretch, stretch));
  });
}

/** Turns changes to stretches into one change to the text. */
export function finalizeStretches(message: Message, changes: Change[]): Change[] {
  const isToStretch = ({ path }: Change): boolean => path[0] === 'value' && path.length === 2;
  if (!changes.some(isToStretch)) return changes;
  const { value } = patch(
    { value: stretchesOf(message).concat(message.raw.value ? [] : ['']) },
    changes.filter(isToStretch),
    new Map(),
  );
  return [...changes.filter((change) => !isToStretch(change)), set(['value'], joinStretches(value))];
}
