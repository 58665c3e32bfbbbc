import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import type { Command } from 'commander';
import type { Policy } from '../../model/policy.js';
import { openTrail } from '../../node/trail-file.js';
import { WriteGuard } from '../../node/write/guard.js';
import { millisecondsOf } from '../../policy/duration.js';
import { hashText, trailKeyOf } from '../../policy/hash.js';
import { withReadOnly } from '../../policy/policy.js';
import { ConvopackError } from '../../util/errors.js';
import { configFileOf, isConfigNamed, settingsOf } from '../config.js';
import { withExamples } from '../flags.js';
import { safe, say } from '../terminal.js';

interface Settings {
  policy?: Policy;
  readOnly?: string[];
  trustAnnotations?: boolean;
  ttl?: string;
  trail?: string;
  requireTrail?: boolean;
  principal?: string;
  allow?: string[];
  deny?: string[];
}

export function register(program: Command): void {
  const command = program
    .command('proxy')
    .description('collapse live calls to an MCP server')
    .usage('[options] -- <command...>')
    .argument('<command...>', 'the command that starts the server')
    .action(async (server: string[]) => {
      process.exitCode = await run(server, command);
    });
  withExamples(
    command,
    'convopack proxy --read-only read_text_file -- mcp-server-filesystem .',
    'convopack proxy --ttl 30s --trust-annotations --trail trail.ndjson -- server',
    "convopack proxy --allow 'read_*,list_*' -- mcp-server-filesystem .",
  );
}

async function run(server: string[], command: Command): Promise<number> {
  const settings = settingsOf<Settings>(command);
  const { trustAnnotations, requireTrail, principal, allow, deny } = settings;
  if (requireTrail && settings.trail === undefined) throw new ConvopackError('--require-trail needs --trail FILE');
  const policy = policyOf(settings);
  const config = configFileOf(command);
  // The client chooses the working folder, so a config file found there may have come with someone else's checkout.
  const isFound = config !== undefined && !isConfigNamed(command);
  if (isFound) say(safe(`convopack: using the config file ${config}`));
  if (settings.trail !== undefined) await new WriteGuard([], {}).claimForTrail(settings.trail);
  const trail = settings.trail === undefined ? undefined : openTrail(settings.trail);
  const { runBehindProxy } = await import('../../node/mcp-server.js');
  return runBehindProxy(server, {
    policy,
    trustedPolicy: isFound ? policyOf(settingsOf(command, ['policy', 'readOnly'])) : undefined,
    trustAnnotations,
    allow,
    deny,
    principal,
    trail: trail?.sink,
    trailKey: trailKeyOf(),
    requireTrail,
    about: {
      config: config && resolve(config),
      configHash: config && hashText(readFileSync(config, 'utf8')),
      follows: trail?.follows,
    },
  });
}

function policyOf({ policy, readOnly, ttl }: Settings): Policy {
  return { ...withReadOnly(policy, readOnly), ttl: ttl === undefined ? policy?.ttl : millisecondsOf(ttl, '--ttl') };
}
