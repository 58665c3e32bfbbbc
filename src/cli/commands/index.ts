import type { Command } from 'commander';
import type { Job, Outcome } from '../scan.js';
import * as audit from './audit.js';
import * as collapse from './collapse.js';
import * as completion from './completion.js';
import * as convert from './convert.js';
import * as explain from './explain.js';
import * as filter from './filter.js';
import * as pack from './pack.js';
import * as proxy from './proxy.js';
import * as repair from './repair.js';
import * as serve from './serve.js';
import * as sessions from './sessions.js';
import * as show from './show.js';
import * as stats from './stats.js';
import * as undo from './undo.js';
import * as validate from './validate.js';

/** What the file of a command exports. */
export interface CommandModule {
  register(program: Command): void;
  /** The work on one chunk of input. A worker thread finds it here, under the job's name. */
  job?: Job<never, Outcome>;
}

/** The commands, in the order in which `--help` lists them. */
export const COMMANDS: Record<string, CommandModule> = {
  pack,
  validate,
  repair,
  sessions,
  undo,
  filter,
  stats,
  show,
  convert,
  collapse,
  serve,
  proxy,
  audit,
  explain,
  completion,
};
