import { parseExact } from '../../json/text.js';

const WORDS = new Map(Object.entries({ True: 'true', False: 'false', None: 'null', '(': '[', ')': ']' }));
const ESCAPES = new Map(
  Object.entries({ n: '\n', t: '\t', r: '\r', b: '\b', f: '\f', '\\': '\\', "'": "'", '"': '"' }),
);
const ESCAPE = /\\(?:(x[\da-fA-F]{2}|u[\da-fA-F]{4}|U00(?:0[\da-fA-F]|10)[\da-fA-F]{4})|(.))/gs;

/** Reads JSON, or what Python prints for a dict. `undefined` if it is neither. */
export function parseLiteral(text: string): unknown {
  return parseExact(text) ?? parseExact(toJson(text));
}

function toJson(text: string): string {
  let json = '';
  for (let at = 0; at < text.length; ) {
    const quote = text[at];
    const end = quote === "'" || quote === '"' ? endOfString(text, at) : nextQuote(text, at);
    const piece = text.slice(at, end);
    json +=
      quote === "'" || quote === '"'
        ? JSON.stringify(unescaped(piece.slice(1, -1)))
        : piece.replace(/True|False|None|[()]/g, (word) => WORDS.get(word) ?? word);
    at = end;
  }
  return json;
}

function nextQuote(text: string, from: number): number {
  let at = from;
  while (at < text.length && text[at] !== "'" && text[at] !== '"') at++;
  return at;
}

function endOfString(text: string, start: number): number {
  let at = start + 1;
  while (at < text.length && text[at] !== text[start]) at += text[at] === '\\' ? 2 : 1;
  return at + 1;
}

function unescaped(text: string): string {
  return text.replace(ESCAPE, (whole, code: string | undefined, letter: string) =>
    code ? String.fromCodePoint(Number.parseInt(code.slice(1), 16)) : (ESCAPES.get(letter) ?? whole),
  );
}
