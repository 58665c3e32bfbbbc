/** Remembers the summaries of sessions between runs, so that a large history is read once and then only where it changes. */

import { mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, isAbsolute, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { optionsOf } from '../../context.js';
import { parse, stringify } from '../../json/text.js';
import { asObject } from '../../json/value.js';
import type { Context } from '../../model/context.js';
import { type FileState, stateOf } from '../../node/file-state.js';
import { systemCauseOf } from '../../node/output.js';
import { markTemporary, removeTemporary } from '../../node/write/temporary.js';
import { sum } from '../../util/collections.js';
import type { Summary } from './summary.js';

const VERSION = 1;
/** Less than this is read in a moment, so nothing is stored for it. */
const LEAST_BYTES = 32 << 20;
/** The options that have no bearing on a summary. */
const PRESENTATION = new Set(['stuck', 'here', 'format', 'cache', 'interactive', 'quiet', 'jobs']);

interface Entry {
  stamp: string;
  summary: Summary;
}

export class SummaryCache {
  private readonly path = join(cacheFolder(), 'convopack', 'sessions.json');
  private readonly reader: string;
  /** What each file was before it was read. One that grows meanwhile is then read again next time. */
  private readonly stamps: Map<string, string>;
  private readonly stored: Record<string, Entry | undefined>;

  /** Returns no cache if the files are too small to need one. */
  static for(files: readonly string[], settings: Context): SummaryCache | undefined {
    const states = new Map(files.map((file) => [file, stateOf(file)]));
    const size = sum(states.values(), (state) => Number(state?.size ?? 0));
    return size < LEAST_BYTES ? undefined : new SummaryCache(states, settings);
  }

  private constructor(states: ReadonlyMap<string, FileState | undefined>, settings: Context) {
    this.stamps = new Map([...states].map(([file, state]) => [file, stampOf(state)]));
    // Another build or another config file may judge the same log differently.
    const options = Object.entries(optionsOf(settings)).filter(([name]) => !PRESENTATION.has(name));
    this.reader = stringify([VERSION, stampOf(stateOf(fileURLToPath(import.meta.url))), options]);
    const { reader, entries } = asObject(attempt(() => parse(readFileSync(this.path, 'utf8'))));
    this.stored = reader === this.reader ? (asObject(entries) as Record<string, Entry>) : {};
  }

  /** The summary of a file, if the file is as it was. */
  get(file: string): Summary | undefined {
    const entry = this.stored[file];
    return entry?.stamp === this.stamps.get(file) ? entry?.summary : undefined;
  }

  /** Stores these summaries and no others, so that nothing stays of a session that was deleted. */
  save(summaries: ReadonlyMap<string, Summary>): void {
    const isSame = [...summaries].every(([file, summary]) => summary === this.get(file));
    if (isSame && summaries.size === Object.keys(this.stored).length) return;
    const entries = [...summaries].map(([file, summary]) => [file, { stamp: this.stamps.get(file), summary }]);
    const text = JSON.stringify({ version: VERSION, reader: this.reader, entries: Object.fromEntries(entries) });
    const temporary = markTemporary(`${this.path}.${process.pid}.tmp`);
    attempt(() => {
      mkdirSync(dirname(this.path), { recursive: true, mode: 0o700 });
      // A title is the start of a prompt, so only its owner may read the file.
      writeFileSync(temporary, text, { mode: 0o600, flag: 'wx' });
      renameSync(temporary, this.path);
    });
    removeTemporary(temporary);
  }
}

/** A program can set a file's modification time back, but not the time of its last change. */
const stampOf = (state: FileState | undefined): string =>
  [state?.ino, state?.size, state?.mtimeNs, state?.ctimeNs].join(' ');

function cacheFolder(): string {
  const named = process.env.XDG_CACHE_HOME;
  return named && isAbsolute(named) ? named : join(homedir(), '.cache');
}

/** A cache that cannot be read or written only costs time. */
function attempt<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch (error) {
    if (systemCauseOf(error) === undefined) throw error;
    return undefined;
  }
}
