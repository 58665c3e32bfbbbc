/** What each host refuses in the JSON Schema of a tool's arguments. */
import { textOf } from '../../json/text.js';
import { asArray, asObject, isContainer, isObject, isPresent, type JsonObject } from '../../json/value.js';
import type { HostLimits } from '../../model/host.js';
import { label } from '../../model/notes.js';
import type { ToolDefinition } from '../../model/transcript.js';

type Dialect = NonNullable<HostLimits['schemas']>;

/** Completes "the property X …", or is false if the schema is sound in this respect. */
type Test = (schema: JsonObject, tool: ToolDefinition) => string | false | undefined;

const TYPES = new Set<unknown>(['object', 'array', 'string', 'integer', 'number', 'boolean', 'null']);
const ALTERNATIVES = ['anyOf', 'oneOf', 'allOf'];
const SCHEMA_KEYS = ['type', 'properties', ...ALTERNATIVES];
const NAMES_SCHEMAS = new Set(['properties', '$defs', 'definitions']);
const HOLDS_SCHEMAS = new Set(['items', 'prefixItems', 'additionalProperties', ...ALTERNATIVES]);
/** Earlier drafts had true or false in these. */
const NOT_FLAGS = ['exclusiveMinimum', 'exclusiveMaximum', 'required'];
/** JSON Schema has these, and the `Schema` of Gemini's API does not. */
const NOT_IN_OPENAPI = new Set([
  '$schema',
  '$ref',
  '$defs',
  'definitions',
  'const',
  'examples',
  'exclusiveMinimum',
  'exclusiveMaximum',
  'multipleOf',
  'patternProperties',
  'propertyNames',
  'prefixItems',
  'uniqueItems',
  'additionalProperties',
]);

/** Gemini writes its types in upper case. */
function isOfType({ type }: JsonObject, name: string): boolean {
  return typeof type === 'string' ? type.toLowerCase() === name : asArray(type).includes(name);
}

const isKnownType = (type: unknown): boolean =>
  !isPresent(type) || TYPES.has(type) || (Array.isArray(type) && type.every(isKnownType));
const namesIn = ({ properties }: JsonObject): string[] => Object.keys(asObject(properties));

const lacks =
  (...keywords: string[]): Test =>
  (schema) => {
    const found = keywords.find((keyword) => isPresent(schema[keyword]));
    return found && `has ${found}`;
  };

const isAnObject: Test = (schema) =>
  isPresent(schema.type) && !isOfType(schema, 'object') && 'is not of the type object';
const saysObject: Test = ({ type }) => type !== 'object' && 'is not of the type object';
const hasItems: Test = (schema) => isOfType(schema, 'array') && !isPresent(schema.items) && 'is an array with no items';

const isCurrentDraft: Test = (schema) => {
  if (!isKnownType(schema.type)) return 'has a type that JSON Schema lacks';
  if (Array.isArray(schema.items)) return 'has a list in items, where a tuple needs prefixItems';
  const flag = NOT_FLAGS.find((keyword) => typeof schema[keyword] === 'boolean');
  return flag && `has true or false in ${flag}`;
};

const hasPlainKeys: Test = (schema) => {
  const key = namesIn(schema).find((name) => !/^[\w.-]{1,64}$/.test(name));
  return key !== undefined && `has a key, ${label(key)}, that is not 1 to 64 letters, digits, _ . and -`;
};

const isClosedIfStrict: Test = (schema, { strict }) => {
  if (!strict || !isOfType(schema, 'object')) return false;
  if (schema.additionalProperties !== false) return 'lacks additionalProperties: false, which strict mode needs';
  const optional = namesIn(schema).find((name) => !asArray(schema.required).includes(name));
  return optional !== undefined && `does not require ${label(optional)}, which strict mode needs`;
};

const isOpenApi: Test = (schema, tool) => {
  if (!tool.openApi) return false;
  if (Array.isArray(schema.type)) return 'has a list of types';
  if (asArray(schema.enum).some((value) => typeof value !== 'string')) return 'has an enum that is not of strings';
  const missing = asArray(schema.required).find((name) => !namesIn(schema).includes(textOf(name)));
  if (missing !== undefined) return `requires ${label(textOf(missing))}, which it does not define`;
  const keyword = Object.keys(schema).find((key) => NOT_IN_OPENAPI.has(key) && isPresent(schema[key]));
  return keyword && `has ${keyword}`;
};

const isMoonshot: Test = ({ type, anyOf, $ref }) => {
  if (typeof $ref === 'string' && !$ref.startsWith('#/$defs/')) return 'has a $ref that does not lead into $defs';
  return isPresent(type) && isPresent(anyOf ?? $ref) && `has a type beside ${isPresent(anyOf) ? 'anyOf' : '$ref'}`;
};

/** The tests for the top of a schema, and for every schema in it. */
const DIALECTS: Record<Dialect, { top: Test[]; everywhere: Test[] }> = {
  openai: {
    top: [isAnObject, lacks(...ALTERNATIVES, 'enum', 'not')],
    everywhere: [hasItems, isCurrentDraft, isClosedIfStrict],
  },
  anthropic: { top: [lacks(...ALTERNATIVES), saysObject, hasPlainKeys], everywhere: [isCurrentDraft] },
  bedrock: { top: [saysObject], everywhere: [] },
  gemini: {
    top: [isAnObject],
    everywhere: [isOpenApi, (schema, tool) => tool.openApi !== false && hasItems(schema, tool)],
  },
  kimi: { top: [isAnObject], everywhere: [isMoonshot] },
};

/** Returns the first thing that one of these dialects refuses, with the property in which it lies. */
export function flawInSchema(tool: ToolDefinition, dialects: readonly Dialect[]): string | undefined {
  const { parameters } = tool;
  // A framework's own schema object, such as Zod's, is turned into JSON Schema later.
  if (!isObject(parameters) || '~standard' in parameters || !SCHEMA_KEYS.some((key) => key in parameters))
    return undefined;
  for (const dialect of dialects) {
    // Gemini's own kind of schema is rewritten on its way to any other host.
    if (tool.openApi && dialect !== 'gemini') continue;
    const { top, everywhere } = DIALECTS[dialect];
    const flaw = flawAt(parameters, top, tool) ?? flawWithin(parameters, everywhere, tool);
    if (flaw)
      return `${flaw.names.length > 0 ? `the property ${flaw.names.map(label).join('.')}` : 'the top level'} ${flaw.text}`;
  }
  return undefined;
}

interface Flaw {
  text: string;
  /** The properties that lead to it. */
  names: string[];
}

function flawAt(schema: JsonObject, tests: readonly Test[], tool: ToolDefinition): Flaw | undefined {
  for (const test of tests) {
    const text = test(schema, tool);
    if (text) return { text, names: [] };
  }
  return undefined;
}

function flawWithin(schema: unknown, tests: readonly Test[], tool: ToolDefinition): Flaw | undefined {
  if (!isObject(schema)) return undefined;
  const own = flawAt(schema, tests, tool);
  if (own) return own;
  for (const keyword in schema) {
    const value = schema[keyword];
    const isNaming = NAMES_SCHEMAS.has(keyword);
    if (!isContainer(value) || !(isNaming || HOLDS_SCHEMAS.has(keyword))) continue;
    const children: [string, unknown][] = isNaming || Array.isArray(value) ? Object.entries(value) : [[keyword, value]];
    for (const [name, child] of children) {
      const flaw = flawWithin(child, tests, tool);
      if (flaw) return isNaming ? { ...flaw, names: [name, ...flaw.names] } : flaw;
    }
  }
  return undefined;
}
