// Makes one long Claude Code session by chaining copies of a real one.
import { appendFileSync, readFileSync } from 'node:fs';
import { shared } from '../measure.mjs';

/** Each copy's texts start with its number, so remembering the counts of strings gains nothing. */
export function writeSession(file, bytes) {
  const text = readFileSync(
    shared('corpus/logs/claude-code/claude-code-log/7acd37a8-2745-4b58-a8a9-46164b22ad9e.jsonl'),
    'utf8',
  );
  let leaf = null;
  for (let copy = 0, size = 0; size < bytes; copy++) {
    const tag = copy.toString(16).padStart(4, '0');
    const renamed = text
      .replace(/(?<="(?:uuid|parentUuid)": ?")[\da-f]{4}/g, tag)
      .replace(/"(msg|toolu)_/g, `"$1_${tag}`)
      .replace(/(?<!\\)"(?:content|text|thinking)": ?"/g, `$&${tag} `)
      .replace(/"parentUuid": ?null/, `"parentUuid":${JSON.stringify(leaf)}`);
    leaf = [...renamed.matchAll(/"uuid": ?"([^"]+)"/g)].at(-1)[1];
    appendFileSync(file, renamed);
    size += Buffer.byteLength(renamed);
  }
}
