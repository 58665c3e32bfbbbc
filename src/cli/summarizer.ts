/** Runs the command of `pack --summarize`. */
import { spawn } from 'node:child_process';
import { ISOLATED } from '../node/threads/job.js';
import { type Summarizer, SummaryFailure } from '../operations/pack/summary.js';

/** A command that prints more than this is ended. It is far more than any summary may take. */
const MAX_OUTPUT = 16 << 20;
const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;
const HAS_GROUPS = process.platform !== 'win32';

/** The history goes to standard input alone, never into the command line. */
export function commandSummarizer(command: string): Summarizer {
  return (text, { tokens, signal }) =>
    new Promise((resolve, reject) => {
      // The command gets a process group of its own, so that a whole pipeline can be ended.
      const child = spawn(command, {
        shell: true,
        detached: HAS_GROUPS,
        stdio: ['pipe', 'pipe', 'inherit'],
        env: { ...process.env, [ISOLATED]: undefined, CONVOPACK_SUMMARY_TOKENS: String(tokens) },
      });
      const output: Buffer[] = [];
      let size = 0;
      const succeed = (): void => resolve(Buffer.concat(output).toString());
      const release = (): void => {
        for (const name of SIGNALS) process.off(name, interrupt);
      };
      const end = (): void => {
        release();
        child.stdout.destroy();
        try {
          if (child.pid !== undefined) process.kill(HAS_GROUPS ? -child.pid : child.pid, 'SIGKILL');
        } catch {
          // The command has just ended by itself.
        }
      };
      const interrupt = (name: NodeJS.Signals): void => {
        end();
        if (process.listenerCount(name) === 0) process.kill(process.pid, name);
      };

      for (const name of SIGNALS) process.prependListener(name, interrupt);
      signal.addEventListener('abort', end);
      child.stdout.on('data', (chunk: Buffer) => {
        output.push(chunk);
        size += chunk.length;
        if (size <= MAX_OUTPUT) return;
        succeed();
        end();
      });
      child.on('error', () => reject(new SummaryFailure('could not be started')));
      child.on('close', (code, killer) => {
        release();
        if (code === 0) succeed();
        else reject(new SummaryFailure(killer ? `was ended by ${killer}` : `exited with ${code}`));
      });
      // A command need not read all of its input.
      child.stdin.on('error', () => {}).end(text);
    });
}
