import type { Command } from 'commander';
import { settingsOf } from '../config.js';
import { withExamples } from '../flags.js';
import type { CommonSettings, Job } from '../scan.js';
import type { ListSettings } from '../sessions/list.js';
import type { Summarized } from '../sessions/summary.js';

export function register(program: Command): void {
  const command = program
    .command('sessions')
    .description("list the agents' sessions, and say which are stuck")
    .argument('[folders...]', 'where to look (default: the usual folders of each agent)')
    .action(async (names: string[]) => {
      const { printSessions } = await import('../sessions/print.js');
      process.exitCode = await printSessions(names, settingsOf<ListSettings>(command));
    });
  withExamples(command, 'convopack sessions --stuck', 'convopack sessions --here --format json');
}

export const job: Job<CommonSettings, Summarized> = {
  name: 'sessions',
  threaded: true,
  // With less, each session is copied by the garbage collector while it is being read.
  youngHeap: 48,
  run: async (chunk, settings) => (await import('../sessions/summary.js')).summarize(chunk, settings),
};
