/** Hands a conversation to another format: repairs it, makes it portable, builds a request, and repairs that for its reader. */

import { formatOf } from '../../detect/detect.js';
import { asObject, type JsonObject, valueAt } from '../../json/value.js';
import type { Context } from '../../model/context.js';
import { insertMessage, setField } from '../../model/edits.js';
import type { Format } from '../../model/format.js';
import { USER_FILLER } from '../../model/notes.js';
import { type EditRecord, editsOf } from '../../model/report.js';
import type {
  AnsweredCall,
  PortableConversation,
  PortableMessage,
  RequestBuilder,
  ToolCall,
} from '../../model/request.js';
import { Revision } from '../../model/revision.js';
import type { Finding, Rule } from '../../model/rule.js';
import type { Message } from '../../model/transcript.js';
import { notAMessage } from '../../rules/content/not-a-message.js';
import { unknownCall } from '../../rules/content/unknown-call.js';
import { type Repaired, wantsRepair } from '../../rules/repair.js';
import { invalidToolName } from '../../rules/tools/invalid-tool-name.js';
import { fails, findingsOf, type RatedFault, refuseUnreadCalls, runRules } from '../../rules/validate.js';
import { lazy } from '../../util/collections.js';
import { asDetected, checkStillDetectable, repair } from '../repair.js';
import { type ConvertOptions, type Destination, destinationOf, needsNoConversion } from './destination.js';
import { ConversionLog, reportFields } from './log.js';
import { toPortable } from './portable.js';
import { isAboutEnding, refuseInventions } from './training.js';

/** The revision is that of the output. Its positions, like all the others, are in the input. */
export interface Converted extends Repaired {
  body: JsonObject;
  /** What was done before the output was read. */
  edits: EditRecord[];
  /** What could not be read in the input, and so is missing from the output. */
  findings: Finding[];
  warnings: string[];
}

const UNREAD = new Set<Rule>([unknownCall, notAMessage]);

/**
 * Damage to the history is mended even where the source's own client would heal it. The source provider's demands on
 * content are left alone: meeting them would only lose what the next one may take.
 */
function isDamage({ check: { rule }, fix }: RatedFault, { rules = [] }: Format): boolean {
  const { default: everywhere, sessions } = rule.severity ?? {};
  return fix !== undefined && !rules.includes(rule) && (everywhere === 'error' || sessions !== undefined);
}

export function convert(opened: Revision, options: Context<ConvertOptions>): Converted {
  // The target is the output's host, so it must not decide between Chat Completions and the formats that refine it.
  const isDetectedAnew = options.target && opened.transcript.format.api === 'chat';
  const input = isDetectedAnew ? opened.readAs(formatOf(opened.transcript, options.from), options.as) : opened;
  const destination = destinationOf(options);
  const { builder, reading, judging, host } = destination;
  const modelKey = builder.modelKey ?? 'model';
  const { toModel } = options;

  if (needsNoConversion(input.transcript, destination)) {
    const isRenamed = toModel !== undefined && toModel !== input.transcript.model;
    const named = isRenamed ? input.apply([setField(undefined, [modelKey], toModel)], 'to-model') : input;
    const settled = settle(named, destination, [judging]);
    // A repair cannot reach a tool's name inside JSON text, where rebuilding can.
    const keepsBadName = settled.faults.some((each) => each.check.rule === invalidToolName && fails(each, judging));
    if (!keepsBadName) return { ...settled, edits: [], findings: [], warnings: [] };
  }

  const { revision, faults } = input.transcript.format.write
    ? repair(input, reading, (fault) => isDamage(fault, input.transcript.format))
    : { revision: input, faults: runRules(input, reading) };
  refuseUnreadCalls(faults);
  const log = new ConversionLog(revision);
  reportFields(revision.transcript, log);
  const { body, sourceOf } = buildRequest(toPortable(revision, builder, log, { ...judging, target: host }), builder);
  // The output's pairing can have the memory of the source's.
  if (revision.steps.length === 0) revision.release();
  const built = { body: toModel === undefined ? body : { [modelKey]: toModel, ...body }, sourceOf };
  const unread = faults.filter(({ check }) => UNREAD.has(check.rule));
  const isRow = input.transcript.purpose === 'training';
  const settled = settle(reopen(built, revision, destination), destination, destination.repairing, isRow);
  if (isRow) refuseInventions(input.transcript, settled.revision.transcript, options.dangling === 'stub');
  return {
    ...settled,
    warnings: isRow && options.as === undefined ? unlessKnownAsRow(settled.revision) : [],
    edits: [...editsOf(revision), ...log.edits],
    findings: findingsOf(revision, reading, unread),
  };
}

interface BuiltRequest {
  body: JsonObject;
  /** The message of the source that a message of the body came from. */
  sourceOf(message: unknown): Message | undefined;
}

function buildRequest(conversation: PortableConversation, builder: RequestBuilder): BuiltRequest {
  const history: JsonObject[] = [];
  const sources: (Message | undefined)[] = [];
  for (const entry of conversation.entries) {
    for (const message of messagesOf(entry, builder)) {
      const last = history.at(-1);
      if (last && builder.join?.(last, message)) continue;
      history.push(message);
      sources.push(entry.source);
    }
  }
  const fields = Object.entries(builder.body(conversation, history)).filter(([, value]) => value !== undefined);
  const places = lazy(() => {
    const found = new Map<unknown, number>();
    for (const [index, message] of history.entries()) found.set(message, index);
    return found;
  });
  return { body: Object.fromEntries(fields), sourceOf: (message) => sources[places().get(message) ?? -1] };
}

const isAnswered = (call: ToolCall): call is AnsweredCall => call.result !== undefined;

function messagesOf(entry: PortableMessage, builder: RequestBuilder): JsonObject[] {
  return entry.role === 'assistant' ? builder.turn(entry, entry.calls.filter(isAnswered)) : [builder.input(entry)];
}

/** Reads the output as any other command would. */
function reopen(
  { body, sourceOf }: BuiltRequest,
  source: Revision,
  { format, builder, judging }: Destination,
): Revision {
  const ref = { root: body, list: [builder.history], inner: [] };
  const transcript = formatOf(ref, format.name).read(ref);
  // The output is about to be sent, so it is a request even if it names no model.
  const purpose = judging.as ?? (transcript.purpose === 'training' ? 'training' : 'request');
  return Revision.of({ ...transcript, purpose }, (path) =>
    source.positionOf(sourceOf(valueAt(body, path.slice(0, 2)))),
  );
}

/** Only some formats show that a record is a training row. In the others, its ending can look like a fault. */
function unlessKnownAsRow({ transcript, pairing }: Revision): string[] {
  const { purpose } = transcript.format.read(transcript);
  const endsOnCall = pairing.exchanges.some(({ result }) => !result);
  const endsOnReply = purpose === 'request' && transcript.messages.at(-1)?.role === 'assistant';
  if (purpose === 'training' || !(endsOnCall || endsOnReply)) return [];
  return [
    'a training row keeps its ending, and the output does not show that it is one: read it with --as training, or convert with --as request to send it',
  ];
}

/** Repairs the output for each host in turn, closes it, and judges what is left. */
function settle(
  start: Revision,
  { judging, rereading, host }: Destination,
  hosts: readonly Context[],
  isRow = false,
): Omit<Converted, 'edits' | 'findings' | 'warnings'> {
  const { rules = [], severities = [] } = start.transcript.format;
  const own = new Set([...rules, ...severities.map(([rule]) => rule)]);
  const counts = (fault: RatedFault): boolean => !isRow || !isAboutEnding(fault);
  let revision = start;
  for (const options of hosts) {
    const wanted = (fault: RatedFault): boolean =>
      counts(fault) && (wantsRepair(fault, options) || (fault.fix !== undefined && own.has(fault.check.rule)));
    revision = repair(revision, options, wanted).revision;
  }
  // A body that names no model is meant for the format's own provider, so that one's limits have the last word.
  const isUnnamed = (judging.model ?? revision.transcript.model) === undefined;
  const last = isUnnamed ? { ...judging, target: host } : judging;
  const faults = runRules(revision, last).filter(counts);
  const detected = lazy(() => asDetected(revision, rereading));
  const refusal = isRow ? undefined : refusalAsEither({ revision, faults }, last, detected, rereading);
  const closed = refusal ? close(revision, refusal, last) : { revision, faults };
  const unclear = checkStillDetectable(closed, rereading, refusal ? undefined : detected(), counts);
  return {
    revision: closed.revision,
    faults: closed.faults.concat(unclear),
    body: asObject(closed.revision.transcript.root),
  };
}

/** The fault that refuses a history's ending on the assistant, in its own format or in the one that it will pass for. */
function refusalAsEither(
  { revision, faults }: Repaired,
  options: Context,
  detect: () => Revision | undefined,
  rereading: Context,
): RatedFault | undefined {
  if (revision.transcript.messages.at(-1)?.role !== 'assistant') return undefined;
  const own = refusalOfEnding(revision, options, faults);
  if (own) return own;
  // A body of plain text can pass for another format's, whose rules then judge its ending.
  const detected = detect() ?? revision;
  return detected === revision ? undefined : refusalOfEnding(detected, rereading, runRules(detected, rereading));
}

/** A finished log ends on the assistant. Where the model refuses that, a short user turn makes a request of it. */
function close(revision: Revision, { check }: RatedFault, options: Context): Repaired {
  const closed = revision.apply(
    [insertMessage(revision.transcript.messages.length, 'user', USER_FILLER)],
    check.rule.name,
  );
  return { revision: closed, faults: runRules(closed, options) };
}

function refusalOfEnding({ transcript }: Revision, options: Context, faults: RatedFault[]): RatedFault | undefined {
  return faults.find((each) => each.at === transcript.messages.at(-1) && fails(each, options));
}
