/** What a trail or a span says of one call, and whether a logged result is what that call gave. */

import { asArray, asObject, isObject, isPresent } from '../../json/value.js';
import { resultText } from '../../model/notes.js';
import type { Outcome } from '../../model/trail.js';
import type { Content, Result } from '../../model/transcript.js';
import { hashAttachment, hashesOfBlocks, hashResult, keyed } from '../../policy/hash.js';
import { argumentsOf } from '../../policy/key.js';
import { hasNote } from './likeness.js';
import type { KnownCall } from './match.js';

export interface RecordedResult {
  /** Absent where a read is not known to have ended. */
  outcome?: Outcome;
  /** Each hash that a log of the result may have. The list is empty where the result was not recorded. */
  hashes: string[];
  /** The hash of each block that is not text. It is absent where the evidence does not say. */
  attachments?: string[];
  /** One hash of all those blocks, which is all that an older trail has of them. */
  media?: string;
  /** The failure was thrown or flagged, and is not just a value that speaks of one. */
  isError?: boolean;
  /** Set if the framework reshapes the result before it is logged, so the log cannot match the hash. */
  reshaped?: boolean;
  /** The key that the hashes were made with. */
  key?: string;
}

export interface RecordedCall extends KnownCall, RecordedResult {
  /** Says whether the tool ran for this call, the call shared what ran for another, or nothing ran. */
  execution: 'own' | 'shared' | 'none';
  /** Why the outcome is unknown. */
  reason?: string;
  /** What the server answered after the caller had left. */
  late?: RecordedResult;
  /** Whose call it is: its stated scope, or else its principal, or else the scope that its context gave it. */
  owner?: string;
  ownerStated?: boolean;
  /** Set where the audit is narrowed to another run, or to another scope or principal. */
  excluded?: 'run' | 'owner';
}

/** Matches an error's message inside the wording that clients put around it. */
const ERROR_WRAPPING =
  /^(?:<tool_use_error>)?(?:\w*Error: )?(?:MCP error -?\d+: )?(.*?)(?:\n Please fix your mistakes\.|<\/tool_use_error>)?$/s;
/** A format that wants an object holds a plain value under one of these keys. */
const WRAPPER_KEY = /^(output|result|content|error)$/;

/** How a logged result compares with the record. With `media-`, the text is the same and only attachments are in question. */
type Likeness = 'same' | 'different' | 'media-changed' | 'media-missing' | 'media-unknown';

export function gave(recorded: RecordedResult, result: Result): boolean {
  const likeness = compareWith(recorded, result);
  return likeness === 'same' || likeness === 'media-unknown';
}

export function compareWith(recorded: RecordedResult, result: Result): Likeness {
  const has = (hash: string | undefined): boolean => recorded.hashes.includes(keyed(hash, recorded.key) ?? '');
  const isKnown = (output: unknown): boolean => has(hashResult(output));
  if (isKnown(result.content.map(({ raw }) => raw))) return 'same';
  const text = resultText(result);
  const value = argumentsOf(result.stableText ?? text);
  const parts = result.content.filter(({ kind }) => kind !== 'text');
  const isFailure = recorded.outcome === 'error' || recorded.outcome === 'unknown';
  const candidates: unknown[] = [text, result.stableText ?? text, isFailure ? ERROR_WRAPPING.exec(text)?.[1] : text];
  if (isObject(value) && WRAPPER_KEY.test(Object.keys(value).join())) candidates.push(Object.values(value)[0]);
  if (candidates.some(isKnown)) {
    // A span may hold a list of blocks whole, and then its attachments are in the text that was just compared.
    return parts.length === 0 && blocksIn(value).length > 0 ? 'same' : compareMedia(recorded, parts.map(blockOf));
  }

  // Some clients log an MCP result whole, as JSON.
  const blocks = blocksIn(value);
  const { structuredContent } = asObject(value);
  if (blocks.length === 0 || !has(hashesOfBlocks(blocks).result)) return 'different';
  if (isPresent(structuredContent) && !isKnown(structuredContent)) return 'different';
  return compareMedia(recorded, [...blocks.filter((block) => asObject(block).type !== 'text'), ...parts.map(blockOf)]);
}

const blocksIn = (value: unknown): readonly unknown[] => asArray(isObject(value) ? value.content : value);

/** Writes an attachment as MCP's block, so that it hashes as it did when the server sent it. */
function blockOf(part: Content): unknown {
  if (part.kind !== 'media' || (part.data ?? part.url) === undefined) return part.raw;
  return { type: part.medium, data: part.data, mimeType: part.mimeType, url: part.url };
}

function compareMedia({ attachments, media, key }: RecordedResult, blocks: readonly unknown[]): Likeness {
  if (attachments) {
    const logged = blocks.map((block) => keyed(hashAttachment(block), key));
    if (logged.some((hash) => !attachments.includes(hash))) return 'media-changed';
    return attachments.every((hash) => logged.includes(hash)) ? 'same' : 'media-missing';
  }
  if (media === undefined) return blocks.length > 0 ? 'media-unknown' : 'same';
  if (blocks.length === 0) return 'media-unknown';
  return keyed(hashResult(blocks), key) === media ? 'same' : 'media-changed';
}

/** Whether each attachment of a result that was cut is one that the call gave, as far as the evidence says. */
export function hasOnlyKnownMedia(recorded: RecordedResult, { content }: Result): boolean {
  const blocks = content.filter(({ kind }) => kind !== 'text').map(blockOf);
  return !recorded.attachments || compareMedia(recorded, blocks) !== 'media-changed';
}

/** Says how the result's error flag contradicts the record, if it does. */
export function flagFaultOf({ outcome, isError }: RecordedResult, result: Result): string | undefined {
  const value = argumentsOf(resultText(result));
  const isWholeResult = isObject(value) && Array.isArray(value.content);
  const isFlagged = result.isError || (isWholeResult && value.isError === true);
  if (outcome === 'ok') return isFlagged ? 'did not fail' : undefined;
  if (isFlagged || outcome === undefined) return undefined;
  // A tool that returns `{ error }` has failed, yet its framework rightly logs that object with no flag.
  const wasFlagged = isError ?? (!isObject(value) && !hasNote(result));
  const claimsSuccess = result.isError === false || result.markedSuccess || isWholeResult;
  return wasFlagged && claimsSuccess ? 'failed, but its result is marked as a success' : undefined;
}
