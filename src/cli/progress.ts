/** A progress bar on standard error, for a run that lasts more than a second. */
import { fstatSync, statSync } from 'node:fs';
import type { Input } from '../node/inputs.js';
import { writeAll } from '../node/output.js';
import { lazy, sum } from '../util/collections.js';
import { isTerminal } from './terminal.js';

const DELAY_MS = 1000;
const REFRESH_MS = 100;
const BAR_WIDTH = 24;
const ERASE_LINE = '\r\x1b[K';

export class Progress {
  private readonly start = Date.now();
  private due = this.start + DELAY_MS;
  private read = 0;
  private line = '';
  private readonly wanted = lazy(() => !this.quiet && process.env.TERM !== 'dumb' && isTerminal(2));
  private readonly total = lazy(() => sum(this.inputs, sizeOf));

  constructor(
    private readonly inputs: readonly Input[],
    private readonly quiet: boolean,
  ) {}

  readonly advance = (bytes: number): void => {
    this.read += bytes;
    const now = Date.now();
    if (now < this.due || !this.wanted()) return;
    this.due = now + REFRESH_MS;
    const line = describeProgress(this.read, this.total(), (now - this.start) / 1000);
    this.line = line.slice(0, (process.stderr.columns || 80) - 1);
    this.draw(this.line);
  };

  /** Takes the bar away while something else may be printed. */
  async aside(print: () => void | Promise<void>): Promise<void> {
    this.draw('');
    await print();
    this.draw(this.line);
  }

  end(): void {
    this.draw('');
  }

  /** The cursor is left at the start of the line, so that after a Ctrl-C the prompt takes the bar's place. */
  private draw(line: string): void {
    if (this.line) writeAll(2, `${ERASE_LINE}${line}\r`);
  }
}

/** The size of a pipe is not known, and `NaN` makes the total unknown too. */
export function sizeOf({ path }: Input): number {
  const stats = path === undefined ? fstatSync(0) : statSync(path, { throwIfNoEntry: false });
  return stats?.isFile() ? stats.size : Number.NaN;
}

export function describeProgress(read: number, total: number, seconds: number): string {
  const rate = `${amountOf(read / seconds)}/s`;
  if (!(read > 0 && read <= total)) return `${amountOf(read)}  ${rate}`;
  const share = read / total;
  const bar = '█'.repeat(share * BAR_WIDTH).padEnd(BAR_WIDTH, '░');
  const left = Math.ceil(seconds / share - seconds);
  const clock = `${Math.floor(left / 60)}:${String(left % 60).padStart(2, '0')}`;
  return `${bar} ${Math.floor(share * 100)}%  ${amountOf(read)} of ${amountOf(total)}  ${rate}  ${clock} left`;
}

export function amountOf(bytes: number): string {
  if (bytes >= 1e9) return `${(bytes / 1e9).toFixed(1)} GB`;
  return bytes >= 1e6 ? `${Math.round(bytes / 1e6)} MB` : `${Math.round(bytes / 1e3)} kB`;
}
