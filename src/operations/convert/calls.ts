/** Turns a call and its results into what the output can hold. */
import { parseExact, stringify, textOf } from '../../json/text.js';
import { isContainer, isObject, isPresent } from '../../json/value.js';
import { idSource } from '../../model/ids.js';
import { hasFailed, note, REST_FOLLOWS, resultText, STUB, toolOutputNote } from '../../model/notes.js';
import type { Exchange } from '../../model/pairing.js';
import {
  attachmentsOf,
  type ContentItem,
  type RequestBuilder,
  type ToolCall,
  type ToolResult,
  textsOf,
} from '../../model/request.js';
import type { Call, Result, Transcript } from '../../model/transcript.js';
import { asArguments } from '../../rules/fixes.js';
import { lazy } from '../../util/collections.js';
import type { ContentConverter } from './content.js';
import type { ConversionLog } from './log.js';
import type { Namer } from './tools.js';

export class CallConverter {
  private readonly ids = new Set<string>();
  private readonly freshIds: () => (seed: string) => string;

  constructor(
    transcript: Transcript,
    private readonly builder: RequestBuilder,
    private readonly contents: ContentConverter,
    private readonly log: ConversionLog,
    private readonly nameOf: Namer,
  ) {
    this.freshIds = lazy(() => idSource(transcript));
  }

  /** `overflow` receives what has to follow the results as user content. */
  of(exchange: Exchange, overflow: ContentItem[]): ToolCall {
    const { call, result } = exchange;
    const name = this.nameOf(call.name);
    if (name !== call.name) this.log.add('rename', 'invalid-tool-name', call);
    const id = this.builder.hasIds === false ? '' : this.idOf(call);
    // A result that was matched by name or place is given the call's id, which hides that it named another.
    if (result?.id && call.id && result.id !== call.id) this.log.add('rename', 'mismatched-call-id', result);
    const converted = { id, name, ...this.argumentsOf(call) };
    return result ? { ...converted, result: this.resultOf(exchange, result, converted, overflow) } : converted;
  }

  /** Makes an id present and unique. The rules see to the host's own limits later. */
  private idOf(call: Call): string {
    const given = call.id;
    const id = given && !this.ids.has(given) ? given : this.freshIds()(given || call.name);
    if (id !== given) this.log.add('rename', given ? 'reused-call-id' : 'missing-call-id', call, { newId: id });
    this.ids.add(id);
    return id;
  }

  private argumentsOf(call: Call): Pick<ToolCall, 'input' | 'json'> {
    const given = call.input;
    const parsed = typeof given === 'string' && !call.freeform ? parseExact(given) : given;
    if (isObject(parsed) && !hasNonFinite(parsed)) return { input: parsed, json: textOf(given) };
    if (isObject(parsed)) {
      this.log.add('replace', 'non-finite-number', call);
      return { input: parsed, json: stringify(parsed) };
    }
    if (isPresent(given) && given !== '') this.log.add('replace', 'arguments-not-object', call);
    const input = call.freeform ? { input: textOf(given) } : asArguments(given);
    return { input, json: stringify(input) };
  }

  private resultOf(
    { adjacent, updates }: Exchange,
    first: Result,
    { id, name }: ToolCall,
    overflow: ContentItem[],
  ): ToolResult {
    const { contents, log, builder } = this;
    for (const moved of adjacent ? updates : [first, ...updates]) log.add('move', 'regrouped', moved);
    for (const result of [first, ...updates])
      if (hasNonFinite(result.raw)) log.add('replace', 'non-finite-number', result);
    const last = updates.at(-1) ?? first;
    // Some formats can only close a call as an error, but a stub claims no failure.
    const isError = last.isError === true && resultText(last) !== STUB;
    let content = [first, ...updates].flatMap((result) => contents.output(result));
    if (last.failure) content.push(note(`the command failed: ${last.failure}.`));
    const attachments = attachmentsOf(content);
    if (attachments.length > 0 && (isError || !builder.mediaInResults)) {
      log.add('move', 'moved-media', first);
      overflow.push(toolOutputNote({ ...last, id, name }), ...attachments);
      content = [...textsOf(content), REST_FOLLOWS];
    }
    if (isError && !builder.flagsErrors) {
      log.add('replace', 'error-flag', last);
      const saysSo = updates.length === 0 && hasFailed({ ...last, isError: undefined });
      if (!saysSo) content = [`Error: ${textsOf(content).join('\n')}`.trimEnd()];
    }
    return { content, isError };
  }
}

/** Python writes `NaN` and `Infinity` into its logs. JSON has neither, so the output holds `null` in their place. */
function hasNonFinite(value: unknown): boolean {
  if (typeof value === 'number') return !Number.isFinite(value);
  return isContainer(value) && !ArrayBuffer.isView(value) && Object.values(value).some(hasNonFinite);
}
