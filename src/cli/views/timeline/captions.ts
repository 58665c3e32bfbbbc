/** The words for each kind of part. */
import { parseExact, stringify, textOf } from '../../../json/text.js';
import { isObject } from '../../../json/value.js';
import { hasFailed, isBlank } from '../../../model/notes.js';
import type { Call, Content, Media, Part, Result } from '../../../model/transcript.js';
import { figure } from '../../terminal.js';
import type { Tie } from './rail.js';

export interface Caption {
  /** Our own words, which stand out from the log's. */
  lead: string;
  colour: 'cyan' | 'magenta' | 'yellow' | 'red';
  body: string;
  /** Set for text that nobody said, which is drawn faint. */
  faint: boolean;
  /** How many rows the caption gets without `--full`. */
  rows: number;
}

const SPEECH_ROWS = 3;

export function aside(lead: string, body: string, colour: Caption['colour'] = 'magenta'): Caption {
  return { lead, colour, body, faint: true, rows: 1 };
}

export function captionOf(part: Part, tie: Tie | undefined, full: boolean): Caption {
  switch (part.kind) {
    case 'text': {
      if (isBlank(part.text)) return aside('', '(empty text)');
      const { role, injected, name } = part.message;
      const spoken = !injected && (role === 'user' || role === 'assistant');
      const lead = name ? `${name}:` : '';
      return spoken
        ? { lead, colour: 'magenta', body: part.text, faint: false, rows: SPEECH_ROWS }
        : aside(lead, part.text);
    }
    case 'call': {
      const body = argumentsOf(part, full);
      return { lead: `${leadOf(part, tie, full)}${body && ' ←'}`, colour: 'cyan', body, faint: false, rows: 1 };
    }
    case 'result': {
      const body = part.content.map((content) => wordsFor(content, full)).join('\n');
      const failed = hasFailed(part);
      const lead = `${leadOf(part, tie, full)} →${part.isError ? ' error:' : ''}`;
      return aside(lead, isBlank(body) ? '(empty)' : body, failed ? 'yellow' : 'cyan');
    }
    case 'reasoning':
      return aside('thinking', isBlank(part.text) ? `(${part.signature ? 'encrypted' : 'empty'})` : part.text);
    case 'media':
      return aside(part.medium, detailsOf(part));
    case 'other':
      return aside(part.type, stringify(part.raw));
  }
}

/** A call's id is long and says little, so it is left out where the pair's number identifies the call. */
function leadOf(part: Call | Result, tie: Tie | undefined, full: boolean): string {
  const id = (full || !tie) && part.id;
  return [tie && `#${tie.number}`, tie?.call.name ?? part.name, id && `(${id})`].filter(Boolean).join(' ');
}

/** A call's arguments by name, unless they are free text. */
export function fieldsOf({ input, freeform }: Call): [name: string, text: string][] | undefined {
  const value = typeof input === 'string' && !freeform ? parseExact(input) : input;
  return isObject(value)
    ? Object.entries(value).map(([key, each]) => [key, textOf(each) || stringify(each)])
    : undefined;
}

function argumentsOf(call: Call, full: boolean): string {
  const fields = fieldsOf(call)?.map(([name, text]) => `${name}: ${text}`);
  if (!fields) return textOf(call.input);
  return full && fields.length > 1 ? `\n${fields.join('\n')}` : fields.join(', ');
}

export function wordsFor(content: Content, full: boolean): string {
  if (content.kind === 'text') return content.text;
  if (content.kind === 'media') return `[${content.medium} ${detailsOf(content)}]`;
  return full ? stringify(content.raw) : `[${content.type}]`;
}

function detailsOf({ mimeType, data, url }: Media): string {
  const size = data && `${figure(Math.ceil((data.length * 0.75) / 1024))} KiB`;
  return [mimeType, size || url].filter(Boolean).join(', ');
}
