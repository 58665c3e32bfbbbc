/** Runs the user's command with its base URL pointing at the gateway. */
import { spawn } from 'node:child_process';
import { constants } from 'node:os';
import { basename } from 'node:path';
import { isatty } from 'node:tty';
import { hostAt } from '../../runtime/gateway/routes.js';
import { ConvopackError } from '../../util/errors.js';

/** A terminal sends these signals to the command itself, and many commands take a second Ctrl-C for "quit". */
const FROM_TERMINAL: readonly NodeJS.Signals[] = ['SIGINT', 'SIGQUIT'];
const SIGNALS: readonly NodeJS.Signals[] = [...FROM_TERMINAL, 'SIGTERM', 'SIGHUP', 'SIGUSR2'];

/**
 * The variables by which clients and SDKs find their server. In front of one maker's API only that maker's are set,
 * so that a tool which the command runs does not send another provider's key there.
 */
export function baseUrlsFor(gateway: string, upstream: URL | undefined, program: string): Record<string, string> {
  if (!upstream) return { CONVOPACK_URL: gateway };
  // OpenAI's clients expect the base URL to end in the version, so an upstream that has a path is taken to have that.
  const versioned = upstream.pathname === '/' ? `${gateway}/v1` : gateway;
  const byMaker: Record<string, Record<string, string>> = {
    anthropic: { ANTHROPIC_BASE_URL: gateway },
    openai: { OPENAI_BASE_URL: versioned, OPENAI_API_BASE: versioned },
    gemini: { GOOGLE_GEMINI_BASE_URL: gateway },
    vertex: { GOOGLE_VERTEX_BASE_URL: gateway },
  };
  const all = { ...byMaker.anthropic, ...byMaker.openai, ...byMaker.gemini, OLLAMA_HOST: gateway };
  // This variable also makes Copilot CLI leave its own service, so it is set only where that is meant.
  const isCopilot = basename(program).startsWith('copilot') || process.env.COPILOT_PROVIDER_BASE_URL !== undefined;
  const copilot = process.env.COPILOT_PROVIDER_TYPE === 'anthropic' ? gateway : versioned;
  return {
    CONVOPACK_URL: gateway,
    ...(byMaker[hostAt(upstream) ?? ''] ?? all),
    ...(isCopilot && { COPILOT_PROVIDER_BASE_URL: copilot }),
  };
}

/** Resolves to the command's exit code, which for a signal is 128 and its number, as in a shell. */
export function runCommand([program = '', ...args]: readonly string[], env: Record<string, string>): Promise<number> {
  const child = spawn(program, args, { stdio: 'inherit', env: { ...process.env, ...env } });
  const hasTerminal = [0, 1, 2].some((descriptor) => isatty(descriptor));
  const forward = (signal: NodeJS.Signals): void => {
    if (!(hasTerminal && FROM_TERMINAL.includes(signal))) child.kill(signal);
  };
  for (const signal of SIGNALS) process.on(signal, forward);
  return new Promise<number>((resolve, reject) => {
    child.on('error', ({ code }: NodeJS.ErrnoException) =>
      reject(new ConvopackError(`cannot run ${program} (${code})`)),
    );
    child.on('exit', (code, signal) => resolve(code ?? 128 + constants.signals[signal ?? 'SIGKILL']));
  }).finally(() => {
    for (const signal of SIGNALS) process.off(signal, forward);
  });
}
