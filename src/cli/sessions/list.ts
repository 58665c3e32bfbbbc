/** Reads the agents' sessions into a list, newest first. */

import { homedir } from 'node:os';
import { basename, sep } from 'node:path';
import type { Usage } from '../../model/transcript.js';
import { type Agent, agentFor } from '../../node/agents/agents.js';
import { idOf, modifiedAt, slashed, usualLogs } from '../../node/agents/logs.js';
import { realPathOf } from '../../node/file-state.js';
import { findInputs, inputAt, isRead } from '../../node/inputs.js';
import { costOf } from '../../operations/stats/cost.js';
import { append } from '../../util/collections.js';
import { job } from '../commands/sessions.js';
import { type CommonSettings, scan } from '../scan.js';
import { SummaryCache } from './cache.js';
import type { Summary } from './summary.js';

export interface ListSettings extends CommonSettings {
  stuck?: boolean;
  here?: boolean;
  cache?: boolean;
  format?: 'text' | 'json';
}

/** One session, as `--format json` prints it. */
export interface Session {
  id: string;
  file: string;
  format: string;
  title: string;
  project: string | null;
  modified: string;
  model: string | null;
  context: number | null;
  /** In US dollars, with its subagents, and without the models in `unpriced`. */
  cost: number | null;
  unpriced: string[];
  errors: number;
  /** The rules that the errors break. */
  rules: string[];
  stuck: boolean;
}

/** `unreadable` counts the files that could not be read, each of which has been reported. */
export async function listSessions(
  names: readonly string[],
  settings: CommonSettings & Pick<ListSettings, 'cache'>,
): Promise<{ sessions: Session[]; unreadable: number }> {
  const usual = new Map(names.length > 0 ? [] : usualLogs().map(({ file, agent }) => [file, agent]));
  const inputs =
    names.length > 0
      ? (await findInputs(names)).filter(isRead)
      : [...usual.keys()].map((file) => ({ ...inputAt(file), named: false }));
  const summaries = new Map<string, Summary>();
  const cache = settings.cache === false ? undefined : SummaryCache.for([...usual.keys()], settings);
  for (const { name } of inputs) {
    const summary = cache?.get(name);
    if (summary) summaries.set(name, summary);
  }
  const { unreadable } = await scan(
    inputs.filter(({ name }) => !summaries.has(name)),
    job,
    settings,
    ({ name }) => ({
      take({ summary }) {
        if (summary) summaries.set(name, summary);
      },
    }),
    // A log too damaged to be read is the very one that the user is looking for.
    ({ file = '', rule }) => {
      const format = usual.get(file)?.format;
      if (format) summaries.set(file, { format, usage: [], errors: [rule] });
    },
  );
  cache?.save(summaries);

  const ofSubagents = new Map<string | undefined, Usage[]>();
  for (const [file, { format, id, usage }] of summaries) {
    const match = agentFor(format)?.subagentLog?.exec(slashed(file));
    if (!match) continue;
    for (const each of usage) append(ofSubagents, match[1] ?? id, each);
    summaries.delete(file);
  }
  const sessions = [...summaries]
    .map(([file, summary]) => sessionOf(file, summary, usual.get(file), ofSubagents, settings))
    .sort((a, b) => Date.parse(b.modified) - Date.parse(a.modified) || (a.file < b.file ? -1 : 1));
  return { sessions, unreadable };
}

/** `keeper` is the agent in whose folder the file was found. */
function sessionOf(
  file: string,
  summary: Summary,
  keeper: Agent | undefined,
  ofSubagents: ReadonlyMap<string | undefined, Usage[]>,
  settings: CommonSettings,
): Session {
  const { format, title = '', model = null, context = null, usage, errors } = summary;
  const id = keeper ? idOf({ agent: keeper, file }) : (summary.id ?? basename(file));
  return {
    id,
    file,
    format,
    title,
    project: summary.project ?? agentFor(format)?.projectOf?.(file) ?? null,
    modified: new Date(modifiedAt(file)).toISOString(),
    model,
    context,
    ...costOf(usage.concat(ofSubagents.get(id) ?? []), settings),
    errors: errors.length,
    rules: [...new Set(errors)],
    stuck: errors.length > 0,
  };
}

export function narrowed(sessions: readonly Session[], settings: ListSettings): Session[] {
  const here = realPathOf('.');
  return sessions.filter(
    ({ stuck, project }) => (stuck || !settings.stuck) && (!settings.here || isWithin(here, project)),
  );
}

/** Whether the current folder is the project's, or lies in it. A session begun in the home folder belongs to that alone. */
function isWithin(here: string, project: string | null): boolean {
  if (!project) return false;
  const root = realPathOf(project);
  return here === root || (here.startsWith(root + sep) && root !== realPathOf(homedir()));
}
