import { asArray, asObject, asString, isPresent, type Path, valueAt } from '../../json/value.js';
import type { ToolDefinition, Transcript } from '../../model/transcript.js';

/** Reads the tool definitions in a list, in any provider's spelling. */
export function readTools(root: unknown, path: Path = ['tools']): ToolDefinition[] {
  return asArray(valueAt(root, path)).map((raw, index) => readTool(raw, [...path, index]));
}

export function readTool(raw: unknown, path: Path): ToolDefinition {
  const entry = asObject(raw);
  const tool = asObject(entry.function ?? entry.custom ?? entry.toolSpec ?? entry);
  const type = asString(entry.type);
  const name = asString(tool.name);
  const schema = tool.parameters ?? tool.input_schema ?? tool.parametersJsonSchema ?? tool.parameters_json_schema;
  return {
    name: name ?? type ?? Object.keys(entry)[0] ?? '',
    description: asString(tool.description),
    parameters: schema ?? asObject(tool.inputSchema).json ?? tool.inputSchema,
    strict: tool.strict === true,
    hosted: name === undefined || (type !== undefined && type !== 'function' && type !== 'custom'),
    // OpenAI still shows the model a deferred function's name and description. Anthropic shows it nothing.
    deferred: entry.defer_loading !== true ? undefined : type === 'function' ? 'parameters' : 'definition',
    path,
    raw,
  };
}

/** Whether the tool takes free text in place of JSON arguments. */
export const isFreeform = ({ raw, parameters }: ToolDefinition): boolean =>
  asObject(raw).type === 'custom' && !isPresent(parameters);

/** Where Anthropic's `tool_addition` block holds a definition. */
const ADDED_DEFINITION: Path = ['tool', 'definition'];

/** A namespace holds definitions of its own, and a history may add more, as the result of a tool search does. */
export function definitionsIn({ tools, messages }: Transcript): ToolDefinition[] {
  const listedIn = (holder: unknown, at: Path): ToolDefinition[] =>
    readTools(holder).flatMap((tool) => opened({ ...tool, path: [...at, ...tool.path] }));
  const opened = (tool: ToolDefinition): ToolDefinition[] =>
    asObject(tool.raw).type === 'namespace' ? listedIn(tool.raw, tool.path) : [tool];
  const definedIn = (block: unknown, at: Path): ToolDefinition[] => {
    const definition = valueAt(block, ADDED_DEFINITION);
    return isPresent(definition) ? [readTool(definition, [...at, ...ADDED_DEFINITION])] : listedIn(block, at);
  };
  const added = messages.flatMap(({ role, parts, path }) =>
    // What the assistant's side lists, such as an MCP server's tools, is for the provider to run.
    role === 'assistant' && parts[0]?.kind !== 'result'
      ? []
      : parts.flatMap((part) => definedIn(part.raw, [...path, ...part.path])),
  );
  return [...tools.flatMap(opened), ...added];
}
