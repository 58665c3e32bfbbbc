/** Prints the list of sessions. */

import { basename } from 'node:path';
import { agentFor } from '../../node/agents/agents.js';
import { standardOutput } from '../../node/output.js';
import { recordedError } from '../../rules/recorded-error.js';
import { safeJson } from '../../util/escape.js';
import { counted, paintFor, print, safe, say, sayCommand, terminalWidth } from '../terminal.js';
import { clip, clipWords, table } from '../views/fit.js';
import { type ListSettings, listSessions, narrowed, type Session } from './list.js';
import { quoted } from './resume.js';

const ID_LENGTH = 8;
/** About what the columns other than the project and the title take. */
const FIXED_WIDTH = 44;
const LEAST_TITLE = 12;
const UNITS = [
  ['y', 365 * 86_400_000],
  ['d', 86_400_000],
  ['h', 3_600_000],
  ['m', 60_000],
] as const;

export async function printSessions(names: readonly string[], settings: ListSettings): Promise<number> {
  const { stuck, here, format } = settings;
  // An id is shortened against all the sessions, not only those in view.
  const { sessions: all, unreadable } = await listSessions(names, settings);
  const sessions = narrowed(all, settings);
  if (format === 'json') standardOutput.write(`${safeJson(sessions)}\n`);
  else if (sessions.length === 0) {
    const where = here ? ' of this project' : '';
    say(
      all.length > 0
        ? `No${stuck ? ' stuck' : ''} session${where} among ${counted(all.length, 'session')}.`
        : 'No session was found.',
    );
  } else {
    const ids = shortIds(all);
    print(`${rowsFor(sessions, ids).join('\n')}\n`);
    const broken = sessions.filter((session) => session.stuck);
    say(`${counted(sessions.length, 'session')}, ${broken.length || 'none'} stuck.`);
    const [first] = broken;
    // An id finds a session only in the usual folders.
    if (first) sayNextStep(first, names.length > 0 ? first.file : (ids.get(first.id) ?? first.id), broken.length > 1);
  }
  return unreadable > 0 ? 2 : 0;
}

/** A refusal with no fault beside it leaves `repair` nothing to mend, and its finding says what to do instead. */
function sayNextStep({ rules }: Session, name: string, hasOthers: boolean): void {
  const which = hasOthers ? 'the newest' : 'it';
  const [heading, command] = rules.every((rule) => rule === recordedError.name)
    ? [`See why ${which} was refused, and what to do:`, 'show --faults']
    : [`Mend ${which} with:`, 'repair -i'];
  sayCommand(heading, `convopack ${command} ${safe(quoted(name))}`);
}

/** The shortest start of each id that no other has. Codex's ids begin with the time, so eight characters may not do. */
function shortIds(sessions: readonly Session[]): Map<string, string> {
  const ids = [...new Set(sessions.map(({ id }) => id))].sort();
  return new Map(
    ids.map((id, index) => {
      const isShared = (start: string): boolean =>
        [ids[index - 1], ids[index + 1]].some((other) => other?.startsWith(start));
      let length = ID_LENGTH;
      while (length < id.length && isShared(id.slice(0, length))) length++;
      return [id, id.slice(0, length)];
    }),
  );
}

export function ageOf({ modified }: Session): string {
  const age = Date.now() - Date.parse(modified);
  const [unit, length] = UNITS.find(([, each]) => age >= each) ?? [];
  return length ? `${Math.floor(age / length)}${unit}` : 'now';
}

export const agentOf = ({ format }: Session): string => agentFor(format)?.command ?? format;
export const projectOf = ({ project }: Session): string =>
  clip(safe(basename(project ?? '')), Math.max(LEAST_TITLE, (terminalWidth() - FIXED_WIDTH) >> 1)) || '-';

function contextCell({ context }: Session): string {
  if (context === null) return '-';
  return context < 1000 ? String(context) : `${Math.round(context / 1000)}k`;
}

/** It is shorter than the price that `stats` prints, since the title needs the room. */
function costCell({ cost, unpriced }: Session): string {
  if (cost === null) return unpriced.length > 0 ? '?' : '-';
  return `$${cost.toFixed(cost < 100 ? 2 : 0)}${unpriced.length > 0 ? '+' : ''}`;
}

function rowsFor(sessions: readonly Session[], ids: ReadonlyMap<string, string>): string[] {
  const paint = paintFor(1);
  const cells = sessions.map((session) => [
    safe(ids.get(session.id) ?? session.id),
    agentOf(session),
    projectOf(session),
    ageOf(session),
    contextCell(session),
    costCell(session),
    '|',
  ]);
  // The last cell only marks where the title begins, which takes all the room that is left.
  const [header = '', ...rows] = table(
    [['id', 'agent', 'project', 'age', 'context', 'cost', '|'], ...cells],
    'lllrrrl',
  ).map((row) => row.slice(0, -1));
  const room = Math.max(LEAST_TITLE, terminalWidth() - header.length);
  const titleOf = ({ stuck, title }: Session): string =>
    stuck ? `${paint.red('stuck')} ${clipWords(safe(title), room - 'stuck '.length)}` : clipWords(safe(title), room);
  return [
    paint.dim(`${header}title`),
    ...sessions.map((session, index) => `${rows[index]}${titleOf(session)}`.trimEnd()),
  ];
}
