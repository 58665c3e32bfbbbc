/** The hashes in a trail. A content hash comes out the same from a live value and from a log of that value. */
import { textOf } from '../json/text.js';
import { asArray, asObject, asString } from '../json/value.js';
import type { ResultHashes } from '../model/trail.js';
import { ConvopackError } from '../util/errors.js';
import { nodeProcess } from '../util/process.js';
import { hmacSha256, sha256 } from '../util/sha256.js';
import { argumentsOf, canonical } from './key.js';

export const KEY_VARIABLE = 'CONVOPACK_TRAIL_KEY';
const DATA_URL_HEAD = /^data:[^,]{0,200},/;

/** Returns the first 128 bits of SHA-256, or with a key of HMAC-SHA-256, in hexadecimal. */
export function hashText(text: string, key?: string): string {
  return (key === undefined ? sha256(text) : hmacSha256(key, text)).slice(0, 32);
}

/** Hashes all the arguments, ignored ones too. They may be given as a value or as JSON text. */
export function hashArguments(input: unknown): string | undefined {
  return hashAsLogged(argumentsOf(input));
}

/** Hashes what a tool returned, given as a value, as its JSON or as text. */
export function hashResult(output: unknown): string | undefined {
  return hashAsLogged(output === 'null' ? null : output);
}

/** Returns `undefined` for a value that no log could hold, such as a cycle. */
function hashAsLogged(value: unknown): string | undefined {
  let text: string;
  try {
    text = textOf(value);
  } catch {
    return undefined;
  }
  const parsed = text === '' ? text : argumentsOf(text);
  return hashText(typeof parsed === 'string' ? text : (canonical(parsed) ?? text));
}

/** Hashes a list of content blocks. The texts are joined by a line feed, as a log of them reads. */
export function hashesOfBlocks(blocks: unknown): ResultHashes {
  const isText = (block: unknown): boolean => asObject(block).type === 'text';
  const texts = asArray(blocks).filter(isText);
  const media = asArray(blocks).filter((block) => !isText(block));
  const result = hashResult(texts.map((block) => textOf(asObject(block).text)).join('\n'));
  return media.length > 0 ? { result, media: hashResult(media), attachments: media.map(hashAttachment) } : { result };
}

/**
 * Hashes the bytes or the link in a block that is not text. The fields around them are left out, because a client
 * moves an image into its own provider's kind of block before it logs it.
 */
export function hashAttachment(block: unknown): string {
  const { source, resource, image_url: image } = asObject(block);
  const { data, blob, base64, url } = asObject(source ?? resource ?? image ?? block);
  const payload = asString(data ?? blob ?? base64 ?? url ?? image);
  return payload === undefined ? (hashResult(block) ?? '') : hashText(payload.replace(DATA_URL_HEAD, ''));
}

/** Returns the key that was given in code, or else the one in the environment. */
export function trailKeyOf(given?: unknown): string | undefined {
  if (given === undefined) return nodeProcess()?.env?.[KEY_VARIABLE] || undefined;
  if (typeof given === 'string' && given !== '') return given;
  throw new ConvopackError('trailKey must be a string that is not empty');
}

/** Returns a content hash as a keyed trail holds it. Without the key, nobody can test a guess at the content. */
export function keyed<Hash extends string | undefined>(hash: Hash, key: string | undefined): Hash | string {
  return hash === undefined || key === undefined ? hash : hashText(`content ${hash}`, key);
}

/** Tells one key from another, so that a wrong key is not taken for tampering. */
export const keyIdOf = (key: string): string => hashText('key id', key).slice(0, 8);

/** Returns the `hash` of an event, from that of the event before it and from its own JSON without that field. */
export const chainHash = (previous: string, json: string, key: string | undefined): string =>
  hashText(previous + json, key);
