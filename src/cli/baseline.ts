/** The faults that a team has accepted for now: how many of each fingerprint, by file and rule, and no content. */

import { existsSync, readFileSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { codec } from '../document/bytes.js';
import type { Section } from '../document/sections.js';
import { parse, stringify } from '../json/text.js';
import { asObject } from '../json/value.js';
import { messageOf } from '../model/edits.js';
import type { Position, Revision } from '../model/revision.js';
import type { Finding } from '../model/rule.js';
import type { Message } from '../model/transcript.js';
import type { WriteGuard } from '../node/write/guard.js';
import { hashText } from '../policy/hash.js';
import type { RatedFault } from '../rules/validate.js';
import { getOrCreate, increase, sum } from '../util/collections.js';
import { ConvopackError } from '../util/errors.js';
import { safe } from '../util/escape.js';
import { pathFrom } from './paths.js';

const VERSION = 1;

export interface Fingerprinted extends Finding {
  fingerprint?: string;
}

/** Counts by file, and there by `rule fingerprint`. Files are named from the baseline's own folder. */
type Faults = Map<string, Map<string, number>>;

const totalOf = (counts: Map<string, number> | undefined): number => sum(counts?.values() ?? [], (count) => count);

export class Baseline {
  /** How many findings the baseline covered. */
  accepted = 0;
  /** How many faults it lists for the files checked that were not found. */
  gone = 0;
  private readonly unmatched: Faults;
  private readonly found: Faults = new Map();

  /** A baseline that is being updated covers every finding. */
  constructor(
    private readonly path: string,
    private readonly updating: boolean,
  ) {
    this.unmatched = read(path, updating);
  }

  /** The findings that are new. Each listed fault covers one finding, so a second of the same kind is new. */
  sift(name: string, findings: readonly Fingerprinted[]): Finding[] {
    const file = this.nameOf(name);
    const listed = this.unmatched.get(file);
    const fresh: Finding[] = [];
    for (const { fingerprint, ...finding } of findings) {
      const key = `${finding.rule} ${fingerprint}`;
      if (this.updating) increase(countsFor(this.found, file), key);
      else if (listed?.get(key)) increase(listed, key, -1);
      else fresh.push(finding);
    }
    this.accepted += findings.length - fresh.length;
    return fresh;
  }

  /** Sifts a finding about a whole file, which is the only one that the file has. */
  siftWhole(finding: Finding): Finding[] {
    const name = finding.file ?? '';
    const fresh = this.sift(name, [{ ...finding, fingerprint: 'file' }]);
    this.checked(name);
    return fresh;
  }

  checked(name: string): void {
    const file = this.nameOf(name);
    this.gone += totalOf(this.unmatched.get(file));
    this.unmatched.delete(file);
  }

  /** Files that this run did not check keep their entries, unless they no longer exist. */
  async write(guard: WriteGuard): Promise<void> {
    const kept = [...this.unmatched].filter(([file]) => existsSync(resolve(dirname(this.path), file)));
    const files = Object.fromEntries(
      sorted([...kept, ...this.found]).map(([file, counts]) => [file, Object.fromEntries(sorted([...counts]))]),
    );
    const output = await guard.open(this.path, { compression: undefined }, []);
    const lines = JSON.stringify({ convopack: 'baseline', version: VERSION, files }, null, 2).split('\n');
    output.write(`${lines.map(safe).join('\n')}\n`);
    output.commit();
  }

  private nameOf(input: string): string {
    return pathFrom(dirname(this.path), input);
  }
}

function sorted<T>(entries: [string, T][]): [string, T][] {
  return entries.sort(([a], [b]) => (a < b ? -1 : 1));
}

const countsFor = (faults: Faults, file: string): Map<string, number> => getOrCreate(faults, file, () => new Map());

/** Reads a baseline. That is done before an update too, so that a file which is no baseline is never replaced. */
function read(path: string, mayBeNew: boolean): Faults {
  const text = existsSync(path) ? readFileSync(path, 'utf8').trim() : '';
  if (text === '' && mayBeNew) return new Map();
  if (text === '') throw new ConvopackError(`${path}: there is no baseline yet: add --update-baseline to write it`);
  const { convopack, version, files } = asObject(parse(text));
  const damaged = new ConvopackError(
    `${path} is not a baseline, or is damaged: name another file, or delete it and run with --update-baseline`,
  );
  if (convopack !== 'baseline') throw damaged;
  if (version !== VERSION) {
    throw new ConvopackError(`${path}: this convopack reads baseline version ${VERSION}: upgrade convopack`);
  }
  const faults: Faults = new Map();
  for (const [file, counts] of Object.entries(asObject(files))) {
    for (const [key, count] of Object.entries(asObject(counts))) {
      if (typeof count !== 'number' || !Number.isInteger(count) || count < 0) throw damaged;
      countsFor(faults, file).set(key, count);
    }
  }
  return faults;
}

/** Tells a fault by what it is, not by where it is, so that a baseline knows it after it has moved. */
type Fingerprinter = (finding: Finding) => string;

const fingerprintOf = (...facts: unknown[]): string => hashText(stringify(facts)).slice(0, 16);

/** A fault of the file itself is known by its line's text. */
export function byLineText({ lines }: Section): Fingerprinter {
  const numbered = new Map(lines.map(({ number, bytes }) => [number, bytes]));
  const textOf = (bytes?: Uint8Array): string | undefined => bytes && codec.decode(bytes).trim();
  const hashOf = memoized((line: number) => fingerprintOf(textOf(numbered.get(line))));
  return ({ line = 0 }) => hashOf(line);
}

/**
 * A fault in a conversation is known by its call and its whole message, because ids such as `call_0` recur.
 * Where each line is a conversation, no line can be added inside one, so the opening question counts too.
 */
export function byMessage(revision: Revision, faults: readonly RatedFault[], isOneLine: boolean): Fingerprinter {
  const keyOf = ({ line, path }: Position): string => `${line}${path}`;
  const messages = new Map(faults.map(({ at, field }) => [keyOf(revision.positionOf(at, field)), at && messageOf(at)]));
  // A system prompt that is a field has the whole body for its `raw`.
  const hashOf = memoized((message?: Message) => fingerprintOf(message && message.index >= 0 ? message.raw : null));
  const opening = isOneLine ? revision.transcript.messages.find(({ role }) => role === 'user') : undefined;
  return (finding) => fingerprintOf(hashOf(opening), hashOf(messages.get(keyOf(finding))), finding.callId);
}

/** Remembers each hash, because one large message or line can have thousands of faults. */
function memoized<K>(compute: (key: K) => string): (key: K) => string {
  const known = new Map<K, string>();
  return (key) => getOrCreate(known, key, compute);
}
