import type { Command } from 'commander';
import { settingsOf } from '../config.js';
import { list, withExamples } from '../flags.js';

export function register(program: Command): void {
  const command = program
    .command('proxy')
    .description('collapse live calls to an MCP server')
    .usage('[options] -- <command...>')
    .argument('<command...>', 'the command that starts the server')
    .addOption(list('--read-only <tools>', 'the tools that have no side effects, by name or glob'))
    .option('--trust-annotations', "take the server's readOnlyHint at its word")
    .option('--ttl <duration>', 'how long a result stays fresh, as 30s (default: only calls in flight are shared)')
    .option('--trail <file>', 'append the audit trail to a file')
    .option('--config <file>', 'the config file (default: the nearest convopack.config.json)')
    .action(async (server: string[]) => {
      const { runProxy } = await import('../proxy/run.js');
      process.exitCode = await runProxy(server, settingsOf(command));
    });
  withExamples(
    command,
    'convopack proxy --read-only read_text_file --ttl 30s --trail trail.ndjson -- mcp-server-filesystem .',
  );
}
