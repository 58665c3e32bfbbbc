import type { Command } from 'commander';
import { loadExtras } from '../../node/extras.js';
import type { Job, Outcome } from '../../node/threads/job.js';
import { settingsOf } from '../config.js';
import { withExamples } from '../flags.js';
import type { ServeSettings } from '../gateway/tasks.js';

export function register(program: Command): void {
  const command = program
    .command('serve')
    .description('repair and pack requests on their way to a provider')
    .usage('--upstream <url> [options] [-- command...]')
    .argument('[command...]', 'a command to run with its base URL set; the gateway ends when it does')
    .action(async (child: string[]) => {
      const { serve } = await import('../gateway/serve.js');
      const settings = settingsOf<ServeSettings>(command);
      await loadExtras(settings);
      process.exitCode = await serve(child, settings, job);
    });
  withExamples(
    command,
    'convopack serve --upstream https://api.anthropic.com -- claude',
    'convopack serve --upstream http://localhost:8000 -b 32k --digest --stable',
    'convopack serve --upstream https://api.openai.com --fit -- python agent.py',
  );
}

/** A worker thread gets a large request as a chunk, with the task among its fields. */
export const job: Job<ServeSettings, Outcome> = {
  name: 'serve',
  threaded: true,
  run: async (chunk, settings) => (await import('../gateway/tasks.js')).performChunk(chunk, settings),
};
