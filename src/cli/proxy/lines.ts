import type { Readable, Writable } from 'node:stream';

const LINE_FEED = 0x0a;

/** Calls `onLine` with the bytes of each line, its ending included; a last line may lack one. */
export function readLines(source: Readable, onLine: (line: Buffer) => void): void {
  let partial: Buffer[] = [];
  source.on('data', (chunk: Buffer) => {
    let start = 0;
    for (let end = chunk.indexOf(LINE_FEED); end !== -1; end = chunk.indexOf(LINE_FEED, start)) {
      const rest = chunk.subarray(start, end + 1);
      const line = partial.length > 0 ? Buffer.concat([...partial, rest]) : rest;
      partial = [];
      start = end + 1;
      onLine(line);
    }
    if (start < chunk.length) partial.push(chunk.subarray(start));
  });
  source.on('end', () => partial.length > 0 && onLine(Buffer.concat(partial)));
}

/** A function that writes lines to `target`, holding `source` back while the reader is behind. */
export function lineWriter(target: Writable, source: Readable): (line: Buffer | string) => void {
  let midLine = false;
  let broken = false;
  target.on('drain', () => source.resume());
  target.on('error', () => {
    broken = true;
    source.resume();
  });
  return (line) => {
    if (broken || target.destroyed || target.writableEnded) return;
    // A server that dies may leave half a line, which must not swallow the errors that follow it.
    if (midLine) target.write('\n');
    midLine = typeof line === 'string' ? !line.endsWith('\n') : line.at(-1) !== LINE_FEED;
    if (!target.write(line)) source.pause();
  };
}
