const MIB = 1024 * 1024;

export const MAX_RECORD_BYTES = 256 * MIB;
export const MAX_NESTING = 512;

/** Logs compress some tenfold. Past this ratio and this size together, a file is taken for a bomb. */
export const MAX_GZIP_RATIO = 250;
export const GZIP_GRACE_BYTES = 16 * MIB;

export const RECORD_TOO_LARGE = `a record is larger than the limit of ${MAX_RECORD_BYTES / MIB} MiB: split it, or leave it out`;
export const NESTED_TOO_DEEP = `a record is nested deeper than the limit of ${MAX_NESTING} levels: flatten it, or leave it out`;
