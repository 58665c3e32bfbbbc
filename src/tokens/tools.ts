/** What a request's definitions cost: its tools, and a schema for the reply. */
import { stringify, textOf } from '../json/text.js';
import { asArray, asObject, asString, isPresent, valueAt } from '../json/value.js';
import type { TokenCosts, ToolCosts } from '../model/target.js';
import type { ToolDefinition, Transcript } from '../model/transcript.js';
import type { CountText } from './encodings.js';

const AFTER_FUNCTIONS = 12;
/** The keywords that OpenAI's published formula covers, or that cost nothing. */
const COVERED_IN_PROPERTY = new Set(['type', 'description', 'enum']);
const COVERED_AT_TOP = new Set(['type', 'properties', 'required', 'additionalProperties', '$schema']);

const bodyOf = ({ format }: Transcript) => (format.kind === 'messages' ? format.body : undefined);

function replySchemaOf(transcript: Transcript): unknown {
  const paths = bodyOf(transcript)?.replySchemas;
  return paths?.map((path) => valueAt(transcript.root, path)).find(isPresent);
}

const withoutFullStop = (description: unknown) => (asString(description) ?? '').replace(/\.$/, '');
const propertiesOf = (tool: ToolDefinition) => Object.entries(asObject(asObject(tool.parameters).properties));

/** The JSON of what the formula leaves out of a tool's schemas: nesting, shared definitions, defaults, limits. */
function uncovered(tool: ToolDefinition): string[] {
  const beyond = (schema: unknown, covered: Set<string>) =>
    Object.entries(asObject(schema)).filter(([key]) => !covered.has(key));
  return [
    beyond(tool.parameters, COVERED_AT_TOP),
    ...propertiesOf(tool).map(([, schema]) => beyond(schema, COVERED_IN_PROPERTY)),
  ]
    .filter((keywords) => keywords.length > 0)
    .map((keywords) => stringify(Object.fromEntries(keywords)));
}

function propertyTokens(key: string, schema: unknown, count: CountText): number {
  const { type, description, enum: values } = asObject(schema);
  let tokens = 3 + count(`${key}:${textOf(type)}:${withoutFullStop(description)}`);
  if (asArray(values).length > 0) tokens -= 3;
  for (const value of asArray(values)) tokens += 3 + count(textOf(value));
  return tokens;
}

function listedTokens(tool: ToolDefinition, count: CountText): number {
  const properties = propertiesOf(tool);
  let tokens = count(`${tool.name}:${withoutFullStop(tool.description)}`) + (properties.length > 0 ? 3 : 0);
  for (const [key, schema] of properties) tokens += propertyTokens(key, schema, count);
  for (const json of uncovered(tool)) tokens += count(json);
  return tokens;
}

function promptTokens(rule: ToolCosts, transcript: Transcript): number {
  const body = bodyOf(transcript);
  if (rule.kind === 'listed') return AFTER_FUNCTIONS + (body?.sentAsChat ? (rule.chatPrompt ?? 0) : 0);
  return (body?.forcesCall?.(asObject(transcript.root)) ? rule.forcedPrompt : undefined) ?? rule.prompt;
}

/** A value as a model reads it. A chat template is Python, whose JSON has spaces that cost tokens. */
export function jsonOf(value: unknown, style: TokenCosts['json']): string {
  if (!style) return stringify(value);
  const indented = JSON.stringify(value, (_, each) => (typeof each === 'bigint' ? String(each) : each), 4);
  return style === 'indented' ? indented : indented.replace(/(,?)\n */g, (_, comma) => comma && ', ');
}

export function toolTokens(tool: ToolDefinition, { tools: rule, json }: TokenCosts, count: CountText): number {
  const { name, description, parameters } = tool;
  if (tool.hosted) return rule.each + count(textOf(tool.raw));
  return (
    rule.each +
    (rule.kind === 'listed' ? listedTokens(tool, count) : count(jsonOf({ name, description, parameters }, json)))
  );
}

export function definitionTokens(transcript: Transcript, costs: TokenCosts, count: CountText): number {
  const schema = replySchemaOf(transcript);
  const { tools } = transcript;
  let tokens = schema && costs.replySchema !== undefined ? costs.replySchema + count(stringify(schema)) : 0;
  if (tools.length > 0) tokens += promptTokens(costs.tools, transcript);
  for (const tool of tools) {
    if (tool.deferred === 'definition') continue;
    tokens += toolTokens(tool.deferred ? { ...tool, parameters: undefined } : tool, costs, count);
  }
  return tokens;
}

/** Whether OpenAI's published formula covers every definition in full. */
export function areDefinitionsFlat(transcript: Transcript): boolean {
  const { tools } = transcript;
  if (tools.length > 0 && !bodyOf(transcript)?.hasToolFormula) return false;
  return !replySchemaOf(transcript) && tools.every((tool) => !tool.hosted && uncovered(tool).length === 0);
}
