/** The command that resumes a session, to be shown after it has been written. */

import { AGENTS, agentFor } from '../../node/agents/agents.js';
import { idOf, isAtHome, sessionNamed } from '../../node/agents/logs.js';
import { openingOfSession } from '../../node/agents/opening.js';
import { realPathOf } from '../../node/file-state.js';
import { safe, sayCommand } from '../terminal.js';

/** An id and a folder come from the log, and the user will paste them into a shell. */
export function quoted(word: string): string {
  if (/^[\w@%+=:,./-]+$/.test(word)) return word;
  return process.platform === 'win32' ? `"${word.replace(/["$`%]/g, '')}"` : `'${word.replaceAll("'", `'\\''`)}'`;
}

/** Says nothing if the file is no session that an agent resumes. */
export async function sayHowToResume(file: string): Promise<void> {
  const transcript = await openingOfSession(file);
  const agent = transcript && agentFor(transcript.format.name);
  if (!agent || transcript.format.kind !== 'session') return;
  const identity = transcript.format.identify?.(transcript) ?? {};
  const atHome = isAtHome({ agent, file });
  const id = (atHome ? undefined : identity.id) ?? idOf({ agent, file: realPathOf(file) });
  const project = identity.project ?? agent.projectOf?.(file);
  // An option or a relative path in their place would make the command do something else.
  if (id.startsWith('-')) return;
  const words = agent.resumeArguments({ id, file });
  const command = [agent.command, ...words].map(quoted).join(' ');
  const isElsewhere =
    project !== undefined && /^([\\/]|[A-Za-z]:)/.test(project) && realPathOf(project) !== realPathOf('.');
  const goesById = words.some((word) => word.endsWith(id));
  sayCommand(
    atHome || !goesById
      ? 'Resume it with:'
      : `Once the file is in the folder where ${agent.command} keeps it, resume it with:`,
    safe(isElsewhere ? `cd ${quoted(project)} && ${command}` : command),
  );
}

/** The shortest name by which convopack finds a file: a session's id, if that leads to it, or else its path. */
export async function nameFor(file: string): Promise<string> {
  const agent = AGENTS.find((each) => isAtHome({ agent: each, file }));
  const id = agent && idOf({ agent, file });
  // An id that several files share names none of them.
  return id && (await sessionNamed(id).catch(() => undefined)) === file ? id : file;
}
