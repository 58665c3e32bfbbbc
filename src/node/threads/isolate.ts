/**
 * Works on a chunk in a process of its own, where the chunk may need more than the heap has. V8 then aborts, and one
 * large allocation takes even a worker thread's whole process with it, so only another process can report it.
 */
import { spawn } from 'node:child_process';
import { readSync } from 'node:fs';
import { deserialize, serialize } from 'node:v8';
import type { RawChunk } from '../../document/chunks.js';
import { outOfHeap } from '../../document/heap.js';
import { sum } from '../../util/collections.js';
import { heapLimit } from '../heap.js';
import { fromPosted, ISOLATED, type Posted, type Reply, toPosted } from './job.js';

/** What is sent before the chunk's bytes. */
interface Request {
  job: string;
  settings: object;
  chunk: Omit<RawChunk, 'bytes'>;
  size: number;
}

/** Received and reported, findings and edits take up to this many times the bytes in which they travel. */
const HEAP_PER_REPLY_BYTE = 4;

/** Starts the CLI again, with a heap of so many bytes, and has it run the job. Like `perform`, it never rejects. */
export function performApart<R>(job: string, settings: object, raw: RawChunk, heap: number): Promise<Reply<R>> {
  const { bytes, ...chunk } = raw;
  const request = serialize({ job, settings, chunk, size: bytes.length } satisfies Request);
  // The single executable takes Node's flags only from the environment, and then warns that its code cache does not fit.
  const NODE_OPTIONS = `${process.env.NODE_OPTIONS ?? ''} --no-warnings --max-old-space-size=${Math.ceil(heap / 2 ** 20)}`;
  const child = spawn(process.execPath, [process.argv[1] ?? ''], {
    env: { ...process.env, NODE_OPTIONS, [ISOLATED]: String(request.length) },
  });
  const stop = (): boolean => child.kill();
  process.on('exit', stop);
  const [replied, said]: [Buffer[], Buffer[]] = [[], []];
  child.stdout.on('data', (data: Buffer) => replied.push(data));
  child.stderr.on('data', (data: Buffer) => said.push(data));
  // A process that has died takes no more input, and how it died is reported below.
  child.stdin.on('error', () => {}).write(request);
  child.stdin.end(bytes);

  return new Promise<Reply<R>>((resolve) => {
    child.on('error', (error) => resolve({ error }));
    child.on('close', (code, signal) => {
      const stderr = Buffer.concat(said).toString();
      if (code === 0) {
        if (stderr) process.stderr.write(stderr);
        resolve(fromPosted(deserialize(Buffer.concat(replied.splice(0))) as Posted<R>));
      } else if (
        signal === 'SIGKILL' ||
        /out of memory|allocation failed|invalid (size|\w+ length)|bad_alloc/i.test(stderr)
      ) {
        resolve({ error: outOfHeap(chunk.firstLine) });
      } else resolve({ error: new Error(`the process for a large input ended with ${signal ?? code}\n${stderr}`) });
    });
  }).finally(() => process.off('exit', stop));
}

/** The other end: reads one request from standard input, and writes the reply to standard output. */
export async function answerParent(
  run: (job: string, settings: object, chunk: RawChunk) => Promise<Reply<object>>,
): Promise<void> {
  const { job, settings, chunk, size }: Request = deserialize(received(Number(process.env[ISOLATED])));
  const reply = await run(job, settings, { ...chunk, bytes: received(size) });
  const posted = serialize(toPosted(reply));
  const offHeap = sum(Object.values(reply.work?.outcome ?? {}), (value) =>
    value instanceof Uint8Array ? value.length : 0,
  );
  const fits = (posted.length - offHeap) * HEAP_PER_REPLY_BYTE <= heapLimit();
  process.stdout.write(fits ? posted : serialize(toPosted({ error: outOfHeap(chunk.firstLine) })));
}

function received(size: number): Buffer {
  const bytes = Buffer.allocUnsafeSlow(size);
  for (let filled = 0; filled < size; ) {
    const count = readSync(0, bytes, filled, Math.min(size - filled, 1 << 20), null);
    if (count === 0) throw new Error('the parent process has gone');
    filled += count;
  }
  return bytes;
}
