/** Where a conversation is going: the format, and the host and the model that will read it. */

import type { Context, RepairOptions } from '../../model/context.js';
import type { Format } from '../../model/format.js';
import type { RequestBuilder } from '../../model/request.js';
import type { Model, TargetName } from '../../model/target.js';
import type { Transcript } from '../../model/transcript.js';
import { FORMATS, OUTPUT_FORMATS, type OutputFormat } from '../../registry.js';
import { hostHintOf } from '../../targets/active-hosts.js';
import { HOSTS } from '../../targets/hosts.js';
import { modelNamed } from '../../targets/models.js';
import { ConvopackError } from '../../util/errors.js';

export interface ConvertOptions extends RepairOptions {
  /** The format of the output. */
  to: OutputFormat;
  /** The model that the output names. */
  toModel?: string;
  /** The host that will read the output. By default, the provider whose format it is. */
  target?: TargetName;
}

export interface Destination {
  format: Format;
  builder: RequestBuilder;
  /** The host that the user named or that the model implies, or else the format's own. */
  host: TargetName | undefined;
  /** The options under which the source is read, the output is repaired for each host, and the result is judged. */
  reading: Context;
  repairing: readonly Context[];
  judging: Context;
  /** The options of the next command that reads the output. It knows no target but the one that the user names. */
  rereading: Context;
}

/** The family of models that each host serves. Bedrock is left out, since it serves many. */
const FAMILIES: Partial<Record<TargetName, Model['family']>> = {
  openai: 'openai',
  anthropic: 'claude',
  gemini: 'gemini',
  vertex: 'gemini',
  mistral: 'mistral',
  deepseek: 'deepseek',
};

export function destinationOf(options: Context<ConvertOptions>): Destination {
  const { to, toModel } = options;
  const format = FORMATS.find(({ name }) => name === to);
  const builder = format?.request;
  if (!format || !builder)
    throw new ConvopackError(`the option to must be one of ${OUTPUT_FORMATS.join(', ')}`, { code: 'INVALID_OPTION' });
  const model = toModel ?? options.model;
  const target = options.target ?? hostOfModel(model, format);
  const judging = { ...options, from: undefined, model, target };
  // Through Chat, a model of another maker is reached at that maker or at a gateway, where OpenAI's limits do not hold.
  const isElsewhere = format.api === 'chat' && hostHintOf(model)?.host !== undefined;
  const hosts = isElsewhere ? [] : builder.hosts;
  return {
    format,
    builder,
    host: target ?? (format.api && builder.hosts.at(-1)),
    // Reasoning does not cross, whether or not an edit has made it stale.
    reading: { ...options, model: undefined, target: undefined, thinking: 'keep' },
    repairing: target ? [judging] : [...hosts.map((host) => ({ ...judging, target: host })), judging],
    judging,
    rereading: { ...judging, target: options.target },
  };
}

/** The host that the model's name implies, if it serves this format. */
function hostOfModel(name: string | undefined, { api }: Format): TargetName | undefined {
  const host = hostHintOf(name)?.host;
  return host && (!api || HOSTS[host].apis.includes(api)) ? host : undefined;
}

/** A request that keeps its format and its provider needs no rebuilding, and keeps its settings and its reasoning. */
export function needsNoConversion(transcript: Transcript, { format, builder, host, judging }: Destination): boolean {
  const { list, inner, purpose, model } = transcript;
  const isBody = purpose === 'request' && list.length === 1 && list[0] === builder.history && inner.length === 0;
  if (transcript.format.name !== format.name || !isBody || host === 'portable') return false;
  // Only rebuilding renames a tool that is defined.
  const names = host && HOSTS[host].toolNames?.pattern;
  if (names && transcript.tools.some(({ name, hosted }) => !hosted && !names.test(name))) return false;
  const owners = [model, judging.model].flatMap((name) => (name ? (modelNamed(name)?.family ?? name) : []));
  const hosted = host && FAMILIES[host];
  return new Set(hosted ? [...owners, hosted] : owners).size <= 1;
}
