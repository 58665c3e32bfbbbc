/** Makes the schema of a tool's arguments plain JSON Schema, of the kind that every provider takes. */
import { textOf } from '../../json/text.js';
import { asArray, asObject, isObject, isPresent, type JsonObject } from '../../json/value.js';

const HOLDS_SCHEMAS = new Set([
  'items',
  'prefixItems',
  'additionalItems',
  'additionalProperties',
  'not',
  'anyOf',
  'oneOf',
  'allOf',
]);
const NAMES_SCHEMAS = new Set(['properties', 'patternProperties', '$defs', 'definitions']);
/** Under these keywords null is a value. Under any other it means "absent", as in Python's dumps. */
const HOLDS_DATA = new Set(['const', 'default']);
const LEFT_OUT = new Set(['$schema', 'propertyOrdering', 'nullable']);
/** Gemini's REST API also takes these keywords in snake case, and its counts as strings. */
const SNAKE_CASE = /^(any_of|property_ordering|additional_properties|m(in|ax)_(items|length|properties))$/;
const COUNT = /^m(in|ax)(Items|Length|Properties)$/;
const COMBINATORS = ['allOf', 'anyOf', 'oneOf'];

/** Datasets often name Python's types. */
const TYPE_NAMES = new Map([
  ['dict', 'object'],
  ['list', 'array'],
  ['tuple', 'array'],
  ['str', 'string'],
  ['int', 'integer'],
  ['float', 'number'],
  ['bool', 'boolean'],
]);
const TYPES = new Set(['object', 'array', 'string', 'integer', 'number', 'boolean', 'null']);

export interface Parameters {
  schema: JsonObject;
  /** Set if the new schema does not describe quite the same arguments as the given one. */
  altered: boolean;
}

/** The schema of arguments that are wrapped to make an object of them. */
export const wrapping = (input: unknown): JsonObject => ({
  type: 'object',
  properties: { input },
  required: ['input'],
});

/** OpenAI, Anthropic and Bedrock want an object at the top, with no alternatives beside it. */
export function parametersOf(given: unknown): Parameters {
  const whole = plain(asObject(given));
  const { allOf, anyOf, oneOf, not, enum: choices, ...schema } = whole;
  if (![schema.type ?? 'object'].flat().includes('object')) return { schema: wrapping(whole), altered: true };
  const resolved = (branch: unknown): JsonObject => definitionOf(asObject(branch), whole);
  const branches = [resolved(whole), whole, ...COMBINATORS.flatMap((key) => asArray(whole[key]).map(resolved))];
  const properties = Object.fromEntries(branches.flatMap((branch) => Object.entries(asObject(branch.properties))));
  const required = [resolved(whole), whole, ...asArray(allOf).map(resolved)].flatMap((branch) =>
    asArray(branch.required),
  );
  const { $ref, ...rest } = schema;
  return {
    schema: { ...rest, type: 'object', properties, ...(required.length > 0 && { required: [...new Set(required)] }) },
    altered: [allOf, anyOf, oneOf, not, choices, $ref].some(isPresent),
  };
}

function definitionOf(schema: JsonObject, root: JsonObject): JsonObject {
  const [, keyword, name] = /^#\/(\$defs|definitions)\/(.+)$/.exec(textOf(schema.$ref)) ?? [];
  return keyword && name ? asObject(asObject(root[keyword])[name]) : schema;
}

function plain(given: JsonObject): JsonObject {
  const entries = Object.entries(given).flatMap(([givenKey, value]): [string, unknown][] => {
    const key = SNAKE_CASE.test(givenKey) ? givenKey.replace(/_(.)/, (_, letter) => letter.toUpperCase()) : givenKey;
    if (LEFT_OUT.has(key) || !(isPresent(value) || HOLDS_DATA.has(key))) return [];
    // Draft 3 marks a property as required on the property itself, which later drafts refuse.
    if (key === 'required' && !Array.isArray(value)) return [];
    const kept = plainValue(key, value, given.nullable === true);
    return kept === undefined ? [] : [[key, kept]];
  });
  const schema = withExclusiveBounds(withPrefixItems(Object.fromEntries(entries)));
  // OpenAI refuses an array with no `items`.
  return [schema.type].flat().includes('array') ? { ...schema, items: schema.items ?? {} } : schema;
}

/** Draft 7 writes a tuple as a list of `items`. Providers check schemas against draft 2020-12, which refuses that. */
function withPrefixItems(schema: JsonObject): JsonObject {
  const { items, additionalItems, ...rest } = schema;
  if (!Array.isArray(items)) return schema;
  const more =
    additionalItems === false ? { maxItems: items.length } : isObject(additionalItems) && { items: additionalItems };
  return { ...rest, prefixItems: items, ...more };
}

/** Draft 4 and OpenAPI 3.0 make a bound exclusive by a flag beside it. Later drafts want the number in its place. */
function withExclusiveBounds(schema: JsonObject): JsonObject {
  for (const [flag, bound] of [
    ['exclusiveMinimum', 'minimum'],
    ['exclusiveMaximum', 'maximum'],
  ] as const) {
    if (typeof schema[flag] !== 'boolean') continue;
    if (schema[flag] && bound in schema) {
      schema[flag] = schema[bound];
      delete schema[bound];
    } else delete schema[flag];
  }
  return schema;
}

function plainValue(key: string, value: unknown, nullable: boolean): unknown {
  if (key === 'type') return typeOf(value, nullable);
  if (key === 'enum' && nullable) return [...new Set([...asArray(value), null])];
  if (COUNT.test(key)) return Number(textOf(value));
  if (HOLDS_SCHEMAS.has(key)) return Array.isArray(value) ? value.map(nested) : nested(value);
  if (!NAMES_SCHEMAS.has(key)) return value;
  return Object.fromEntries(Object.entries(asObject(value)).map(([name, schema]) => [name, nested(schema)]));
}

const nested = (schema: unknown): unknown => (isObject(schema) ? plain(schema) : schema);

/** Gemini's types are in upper case. One that JSON Schema lacks allows anything. */
function typeOf(given: unknown, nullable: boolean): unknown {
  const names = [given].flat().map((type) => textOf(type).toLowerCase());
  const types = [...new Set([...names.map((name) => TYPE_NAMES.get(name) ?? name), ...(nullable ? ['null'] : [])])];
  if (!types.every((type) => TYPES.has(type))) return undefined;
  return types.length === 1 && !Array.isArray(given) ? types[0] : types;
}
