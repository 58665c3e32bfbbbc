/** What can be done about a fault. The rule's own fix comes first; the others follow from what the fault is at. */

import { drop, type Edit, isPart } from '../../model/edits.js';
import { isStub, resultText } from '../../model/notes.js';
import { resultsOf } from '../../model/pairing.js';
import type { Revision } from '../../model/revision.js';
import type { Call, Part, Result } from '../../model/transcript.js';
import { answer, demote, runEnds } from '../../rules/fixes.js';
import type { RatedFault } from '../../rules/validate.js';

export interface Choice {
  /** The same choice has the same id each time the fault is met. */
  id: string;
  key: string;
  label: string;
  hint?: string;
  /** The text of the result that the choice would use. */
  preview?: string;
  /** The user is asked for the text that `edits` takes. */
  takesText?: boolean;
  edits(text: string): Edit[];
}

export const FIX = 'fix';
/** How many results with no call are offered to a call with no result. */
const CANDIDATES = 3;

/** `fix` is what the fault's own fix gave. */
export function choicesFor({ at, check }: RatedFault, fix: Edit[] | undefined, revision: Revision): Choice[] {
  const others = at && isPart(at) ? alternativesFor(at, revision) : [];
  if (!fix) return others;
  const same = others.find((other) => !other.takesText && areAlike(other.edits(''), fix));
  const wording = same ?? { key: 'f', label: labelFor(fix), hint: check.rule.remedy };
  return [{ ...wording, id: FIX, edits: () => fix }, ...others.filter((other) => other !== same)];
}

function areAlike(a: readonly Edit[], b: readonly Edit[]): boolean {
  return a.length === b.length && a.every(({ op, target }, index) => op === b[index]?.op && target === b[index].target);
}

function labelFor(edits: readonly Edit[]): string {
  const all = (...ops: Edit['op'][]): boolean => edits.every(({ op }) => ops.includes(op));
  if (all('move', 'move-message')) return 'Move it to where it belongs';
  if (all('rename')) return 'Give it a new id';
  return all('drop') ? 'Drop it' : 'Mend it';
}

function alternativesFor(at: Part, revision: Revision): Choice[] {
  if (at.kind === 'call') return forCall(at, revision);
  if (at.kind === 'result') return forResult(at, revision);
  const noun = at.kind === 'other' ? 'block' : at.kind === 'media' ? at.medium : at.kind;
  return [{ id: 'drop', key: 'd', label: `Drop the ${noun}`, edits: () => [drop(at)] }];
}

function forCall(call: Call, revision: Revision): Choice[] {
  const exchange = revision.pairing.exchanges.find((each) => each.call === call);
  if (exchange?.result) {
    const edits = [call, ...resultsOf(exchange)].map(drop);
    return [{ id: 'drop', key: 'd', label: 'Drop the call and its result', edits: () => edits }];
  }
  const dropping = {
    id: 'drop',
    key: 'd',
    label: 'Drop the call',
    hint: 'as if it was never made',
    edits: () => [drop(call)],
  };
  if (call.server || call.unanswerable) return [dropping];
  return [
    {
      id: 'stub',
      key: 's',
      label: 'Add a stub result',
      hint: 'it says that no result was recorded',
      edits: () => [answer(call)],
    },
    {
      id: 'type',
      key: 't',
      label: 'Type or paste the real result',
      takesText: true,
      edits: (text) => [{ ...answer(call, text), reason: 'typed-result' }],
    },
    ...adoptions(call, revision),
    dropping,
  ];
}

/** A result whose id was garbled looks like two faults, and only a person can tell that it is one. */
function adoptions(call: Call, revision: Revision): Choice[] {
  const { id, message } = call;
  if (!id) return [];
  // A result comes after its call, and before the model speaks again.
  const later = revision.transcript.messages.slice(message.index + 1);
  const reply = later.find(({ role }, index) => role === 'assistant' && index > 0 && later[index - 1]?.role !== role);
  const couldAnswer = ({ name = call.name, message: { index }, server, standalone }: Result): boolean =>
    !server && !standalone && name === call.name && index > message.index && index < (reply?.index ?? Infinity);
  return revision.pairing.orphans
    .filter(couldAnswer)
    .slice(0, CANDIDATES)
    .map((result, index) => {
      const { line, path } = revision.positionOf(result);
      return {
        id: `adopt ${line} ${path}`,
        label: `Pair it with the result on line ${line}${result.id ? ` (${result.id})` : ''}`,
        key: String(index + 1),
        hint: 'it answers no call',
        preview: resultText(result).trim() || '(no text)',
        edits: () => [{ op: 'rename', target: result, id }],
      };
    });
}

function forResult(result: Result, { transcript, pairing }: Revision): Choice[] {
  if (result.inline) return [];
  const exchange = pairing.exchanges.find((each) => each.result === result || each.duplicates.includes(result));
  const rivals = [exchange?.result ?? [], exchange?.duplicates ?? []].flat().filter((other) => other !== result);
  const demoted = (part: Result): Edit[] => demote(part, runEnds(transcript));
  const choices: Choice[] = [{ id: 'drop', key: 'd', label: 'Drop the result', edits: () => [drop(result)] }];
  if (result.server) return choices;
  choices.unshift({
    id: 'demote',
    key: 'u',
    label: 'Demote it to user text',
    hint: 'fenced, and labelled as tool output',
    edits: () => demoted(result),
  });
  const [rival, ...more] = rivals;
  if (!rival || more.length > 0) return choices;
  const isSpare = isStub(rival);
  const label = `Keep this result, and ${isSpare ? 'drop' : 'demote'} the other`;
  return [...choices, { id: 'keep', key: 'k', label, edits: () => (isSpare ? [drop(rival)] : demoted(rival)) }];
}
