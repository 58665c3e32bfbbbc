import { MAX_NESTING } from '../json/text.js';
import { InputError } from '../util/errors.js';
import { RAISE_HEAP } from './heap.js';

const MIB = 1024 * 1024;

export const MAX_RECORD_BYTES = 256 * MIB;

/** Logs compress some tenfold. Past this ratio and this size together, a file is taken for a bomb. */
export const MAX_COMPRESSION_RATIO = 250;
export const COMPRESSION_GRACE_BYTES = 16 * MIB;

export const RECORD_TOO_LARGE = `a record is larger than the limit of ${MAX_RECORD_BYTES / MIB} MiB: split it, or leave it out`;
export const NESTED_TOO_DEEP = `a record is nested deeper than the limit of ${MAX_NESTING} levels: flatten it, or leave it out`;
export const DOCUMENT_TOO_LARGE = `the document is larger than the limit of ${MAX_RECORD_BYTES / MIB} MiB: put each conversation on a line of its own, as jq -c does`;
export const TOO_LARGE_FOR_NODE =
  'what starts here is too large for Node to work on: split it into smaller conversations';

export function tooLargeToHold(limit: number): InputError {
  return new InputError(
    `a file with a message per line is held whole, and this heap has room for ${Math.floor(limit / MIB)} MiB of it: split the file, or ${RAISE_HEAP}`,
  );
}
