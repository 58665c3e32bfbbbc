/** Lists the calls of a log, or of its earlier copy, each with its results. */

import { isClearedNote, resultText, STUB } from '../../model/notes.js';
import { resultsOf } from '../../model/pairing.js';
import { Revision } from '../../model/revision.js';
import type { Call, Result, Transcript } from '../../model/transcript.js';
import { hashArguments, hashResult, keyed } from '../../policy/hash.js';
import { matcherOf } from '../../policy/policy.js';
import { type CouldFold, type Link, linksIn } from '../../policy/references.js';
import { areAlike, hasNote, isAbridged, isCut, isLegalizedName, signatureOf } from './likeness.js';
import { type KnownCall, match } from './match.js';
import type { Renames } from './report.js';

export interface LoggedCall extends KnownCall {
  revision: Revision;
  /** Absent for a result that has no call. */
  call?: Call;
  results: Result[];
  /** Set where the result is a note that stands for another result. */
  link?: Link;
}

interface Reading {
  renames: Renames;
  couldFold: CouldFold;
  /** The key of the trail that the calls will be compared with. */
  key?: string;
}

export function loggedCallsIn(revisions: readonly Revision[], reading: Reading): LoggedCall[] {
  return revisions.flatMap((revision, conversation) =>
    stretchesOf(revision)
      .map((stretch) => callsIn(stretch, conversation, reading))
      .reduce(joinStretches),
  );
}

function callsIn(revision: Revision, conversation: number, { renames, couldFold, key }: Reading): LoggedCall[] {
  const { pairing } = revision;
  const links = new Map(linksIn(pairing, couldFold).map((link) => [link.from.result, link]));
  const describe = (lead: Call | Result, results: Result[]): LoggedCall => {
    const [result] = results;
    const call = lead.kind === 'call' ? lead : undefined;
    return {
      tool: lead.name ?? '',
      loggedId: lead.id,
      id: renames.rootOf(lead.id),
      args: call && keyed(hashArguments(call.input), key),
      result: result && keyed(hashResult(resultText(result)), key),
      conversation,
      at: revision.positionOf(lead),
      revision,
      call,
      results,
      link: result && links.get(result),
    };
  };
  return [
    ...pairing.exchanges.map((exchange) => describe(exchange.call, resultsOf(exchange))),
    ...pairing.orphans.map((result) => describe(result, [result])),
  ];
}

/**
 * A session's conversation begins at its last compaction, but the file still holds the calls before it. Returns the
 * stretches of a file's history, oldest first; any other format has one.
 */
function stretchesOf(revision: Revision): Revision[] {
  const { format, root, list, inner } = revision.transcript;
  const stretches = [revision];
  if (format.kind !== 'session' || !Array.isArray(root)) return stretches;
  for (let end = firstRecordOf(revision.transcript, root.length); end > 0; ) {
    const transcript = format.read({ root: root.slice(0, end), list, inner });
    stretches.push(Revision.of(transcript, (path) => revision.positionOf(undefined, path)));
    end = firstRecordOf(transcript, end);
  }
  return stretches.reverse();
}

/** Returns the first record that holds a message. If none does, it returns the last, so that the search moves on. */
function firstRecordOf({ messages }: Transcript, records: number): number {
  return messages.reduce((first, { path }) => Math.min(first, Number(path[0])), records - 1);
}

/**
 * A compaction's record may carry copies of the calls that it keeps, as Codex's does, and each is still one call. The
 * original stands for it, unless the copy holds a result that did not come from the original.
 */
function joinStretches(earlier: LoggedCall[], later: LoggedCall[]): LoggedCall[] {
  const transcript = later[0]?.revision.transcript;
  if (!transcript || earlier.length === 0) return [...earlier, ...later];
  const compaction = firstRecordOf(transcript, Number.POSITIVE_INFINITY);
  const carried = later.filter(({ call, results }) => {
    const path = (call ?? results[0])?.message.path ?? [];
    return path.length > 1 && path[0] === compaction;
  });
  const counted = new Set<LoggedCall>();
  // A compaction keeps the newest calls, so among calls that are alike the matching starts from the end.
  for (const [copy, original] of match(carried.toReversed(), earlier.toReversed()).pairs) {
    const isSameTool = copy.tool === original.tool || isLegalizedName(copy.tool, original.tool);
    if (!isSameTool || !areAlike(copy.call?.input, original.call?.input)) continue;
    const added = copy.results.filter((result) => !comesFrom(original, result, copy.link));
    const isSameCall = original.results.length === 0 || added.length === 0 || copy.id === original.id;
    if (!isSameCall) continue;
    counted.add(copy);
    original.results = [...original.results, ...added];
  }
  return [...earlier, ...later.filter((call) => !counted.has(call))];
}

function comesFrom({ results, link: earlierLink }: LoggedCall, result: Result, link: Link | undefined): boolean {
  const text = resultText(result);
  const sources = earlierLink ? [...results, earlierLink.to.result] : results;
  if (link || (result.content.length === 1 && (text === STUB || isClearedNote(text)))) return true;
  const isPlain = isCut(result) || !hasNote(result);
  return sources.some(
    (source) => signatureOf(source) === signatureOf(result) || (isPlain && isAbridged(result, [source])),
  );
}

/** A client shows the model `read_file` of the server `fs` as `mcp__fs__read_file`, `fs.read_file` or `fs_read_file`. */
const SEPARATOR = /[_.:/-]/g;
const SURE_PREFIX = /(__|[.:/])$/;

/**
 * Returns the calls that the evidence covers, each with its tool named as the evidence names it. It covers every
 * tool, unless `tools` says which, or the log knows all its tools by one prefix, which makes it that server's.
 */
export function covered(
  log: readonly LoggedCall[],
  recorded: readonly KnownCall[],
  tools?: string | readonly string[],
): LoggedCall[] {
  const names = new Set(recorded.map(({ tool }) => tool));
  const prefixes = [...prefixesIn(log, recorded, names)].sort((a, b) => b.length - a.length);
  const isOneServer = prefixes.length > 0 && !log.some(({ tool }) => names.has(tool));
  const listed = tools === undefined ? undefined : matcherOf(tools);
  return log.flatMap((entry) => {
    const prefix = names.has(entry.tool) ? undefined : prefixes.find((each) => entry.tool.startsWith(each));
    const tool = entry.tool.slice(prefix?.length);
    const isCovered = listed
      ? names.has(tool) || listed(entry.tool) || listed(tool)
      : !isOneServer || prefix !== undefined;
    return isCovered && !(entry.call ?? entry.results[0])?.server ? [{ ...entry, tool }] : [];
  });
}

function prefixesIn(
  log: readonly LoggedCall[],
  recorded: readonly KnownCall[],
  names: ReadonlySet<string>,
): Set<string> {
  const ran = new Set(recorded.flatMap(({ tool, args, id }) => [`${tool} ${args}`, `${tool} ${id}`]));
  const [proven, likely] = [new Set<string>(), new Set<string>()];
  for (const { tool, args, id } of log) {
    if (names.has(tool)) continue;
    for (const { index } of tool.matchAll(SEPARATOR)) {
      const [prefix, name] = [tool.slice(0, index + 1), tool.slice(index + 1)];
      if ([args, id].some((mark) => mark && ran.has(`${name} ${mark}`))) proven.add(prefix);
      else if (names.has(name) && SURE_PREFIX.test(prefix)) likely.add(prefix);
    }
  }
  // Two servers may each have a `search`.
  return proven.size > 0 ? proven : likely;
}
