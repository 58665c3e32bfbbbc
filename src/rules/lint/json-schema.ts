/** Checks a value against a tool's JSON Schema, as datasets really write those. Nothing is fetched, and nothing can hang. */
import { dereference, format, type OutputUnit, type Schema, validate } from '@cfworker/json-schema';
import { RE2JS } from 're2js';
import { parse } from '../../json/text.js';
import { asArray, asObject, isContainer, isNumeric, isObject, isPresent, type JsonObject } from '../../json/value.js';
import { getOrCreate } from '../../util/collections.js';
import type { SchemaCheck } from './arguments-schema.js';

class UnusableSchema extends Error {}

/** JSON Schema's types, by the names that Python, Java and Gemini give them. */
const TYPE_NAMES: Record<string, RegExp> = {
  string: /^(str|string|text|char|date|datetime)$/,
  integer: /^(int|integer|int32|int64|long|short|byte|bigint)$/,
  number: /^(number|float|double|decimal)$/,
  boolean: /^(bool|boolean)$/,
  array: /^(array|list|tuple|set|sequence|arraylist)$/,
  object: /^(object|dict|dictionary|map|mapping|hashmap)$/,
  null: /^(null|none|nonetype)$/,
};
const ANY_TYPE = /^(any|type_unspecified|)$/;

const SUBSCHEMAS = new Set(
  'items prefixItems additionalItems unevaluatedItems contains additionalProperties unevaluatedProperties propertyNames not if then else allOf anyOf oneOf'.split(
    ' ',
  ),
);
const MAPS_OF_SCHEMAS = new Set(['properties', 'patternProperties', 'dependentSchemas', '$defs', 'definitions']);
const LISTS = new Set(['enum', 'required', 'allOf', 'anyOf', 'oneOf', 'prefixItems']);
const LIMITS = /^(m(in|ax)(imum|Length|Items|Properties|Contains)|exclusiveM(in|ax)imum|multipleOf)$/;
/** `format` is left out, because JSON Schema makes it a note and no demand. */
const KEPT_AS_IT_IS = /^(\$(ref|id|anchor)|enum|const|required|dependentRequired|uniqueItems)$/;

/** A schema whose references are followed more often than this, for one call, is taken to go in circles. */
const MAX_REFERENCES = 50_000;
const MAX_REMEMBERED_PATTERNS = 1000;

const matchers = new Map<string, ((text: string) => boolean) | null>();

/** RE2 matches in linear time. It gives `null` for the lookarounds and back-references that it lacks. */
function matcherOf(pattern: string): ((text: string) => boolean) | null {
  if (matchers.size > MAX_REMEMBERED_PATTERNS) matchers.clear();
  return getOrCreate(matchers, pattern, () => {
    try {
      const expression = RE2JS.compile(RE2JS.translateRegExp(pattern));
      return (text) => expression.matcher(text).find();
    } catch {
      try {
        new RegExp(pattern);
      } catch {
        throw new UnusableSchema('a pattern is no regular expression');
      }
      return null;
    }
  });
}

/** The types that a name such as `STRING`, `Optional[int]` or `str, optional` allows, or `undefined` for all. */
function typesNamed(name: unknown): string[] | undefined {
  if (typeof name !== 'string') throw new UnusableSchema('a type is not a name');
  const spelling = name.toLowerCase().replace(/^typing\.|[\s]/g, '');
  const inner = /^optional\[(.*)\]$/.exec(spelling)?.[1] ?? /^(.*?),(optional|default)/.exec(spelling)?.[1];
  if (inner !== undefined) return typesNamed(inner)?.concat('null');
  const outer = spelling.replace(/[[<].*/, '');
  if (outer === 'union' || outer === 'literal' || ANY_TYPE.test(outer)) return undefined;
  return outer.split('|').map((each) => {
    const type = Object.keys(TYPE_NAMES).find((key) => TYPE_NAMES[key]?.test(each));
    if (!type) throw new UnusableSchema('a type is unknown');
    return type;
  });
}

/** Rewrites one tool's schema for the validator, and for one value. */
class Rewriter {
  hasReferences = false;
  /** The names under which the validator finds the patterns, in its table of formats. */
  readonly formats: string[] = [];

  constructor(private readonly value: unknown) {}

  rewrite(given: unknown): Schema | boolean {
    if (typeof given === 'boolean') return given;
    // Some datasets give a property's type in place of its schema.
    if (typeof given === 'string') return this.rewrite({ type: given });
    if (!isObject(given)) throw new UnusableSchema('a part of it is no schema');
    const schema: JsonObject = {};
    for (const [keyword, value] of Object.entries(given)) {
      // Parquet gives every schema the keywords of all the others, as null.
      if (isPresent(value)) schema[keyword] = this.rewriteKeyword(keyword, value);
    }
    for (const [flag, limit] of Object.entries({ exclusiveMinimum: 'minimum', exclusiveMaximum: 'maximum' })) {
      if (given[flag] === true) schema[flag] = schema[limit];
    }
    if (typeof given.pattern === 'string') schema.format = this.formatFor(given.pattern);
    if (schema.patternProperties) this.spellOutPatternProperties(schema);
    this.hasReferences ||= schema.$ref !== undefined;
    return (given.nullable === true ? { ...schema, ...withNull(schema) } : schema) as Schema;
  }

  private rewriteKeyword(keyword: string, value: unknown): unknown {
    // Draft 3 marks a property as `required: true`, and datasets often do so beside the list.
    if (keyword === 'required' && typeof value === 'boolean') return undefined;
    if (LISTS.has(keyword) && !Array.isArray(value)) throw new UnusableSchema(`${keyword} is not a list`);
    if (keyword === 'type') {
      const types = [value].flat().map(typesNamed);
      return types.includes(undefined) ? undefined : types.flat();
    }
    if (SUBSCHEMAS.has(keyword))
      return Array.isArray(value) ? value.map((each) => this.rewrite(each)) : this.rewrite(value);
    if (MAPS_OF_SCHEMAS.has(keyword) || keyword === 'dependencies') {
      if (!isContainer(value) || asArray(value).length > 0) throw new UnusableSchema(`${keyword} is not an object`);
      const entries = Object.entries(value).filter(([, each]) => isPresent(each));
      const isNames = (each: unknown): boolean => keyword === 'dependencies' && Array.isArray(each);
      return Object.fromEntries(entries.map(([key, each]) => [key, isNames(each) ? each : this.rewrite(each)]));
    }
    // Gemini writes its 64-bit limits as strings.
    if (LIMITS.test(keyword)) return isNumeric(value) || typeof value === 'string' ? Number(value) : undefined;
    return KEPT_AS_IT_IS.test(keyword) ? withoutBigInts(value) : undefined;
  }

  /** The validator would run a `pattern` with the engine's backtracking expressions, but takes a format as a function. */
  private formatFor(pattern: string): string | undefined {
    const matcher = matcherOf(pattern);
    if (!matcher) return undefined;
    const name = `pattern ${pattern}`;
    format[name] = matcher;
    this.formats.push(name);
    return name;
  }

  /** For the same reason, each pattern of property names gives way to those keys of the value that it matches. */
  private spellOutPatternProperties(schema: JsonObject): void {
    const properties = new Map(Object.entries(asObject(schema.properties)));
    for (const [pattern, subschema] of Object.entries(asObject(schema.patternProperties))) {
      const matcher = matcherOf(pattern);
      for (const key of new Set(keysIn(this.value))) {
        if (matcher?.(key) !== false)
          properties.set(key, { allOf: [properties.get(key) ?? true, !matcher || subschema] });
      }
    }
    schema.properties = Object.fromEntries(properties);
    schema.patternProperties = undefined;
  }
}

/** What OpenAPI's `nullable` adds to a schema. */
const withNull = ({ type, enum: values }: JsonObject): JsonObject => ({
  type: type && [...asArray(type), 'null'],
  enum: values && [...asArray(values), null],
});

function keysIn(value: unknown): string[] {
  return isContainer(value) ? [...Object.keys(asObject(value)), ...Object.values(value).flatMap(keysIn)] : [];
}

function withoutBigInts(value: unknown): unknown {
  if (!isContainer(value)) return typeof value === 'bigint' ? Number(value) : value;
  if (Array.isArray(value)) return value.map(withoutBigInts);
  const entries = Object.entries(value).filter(([, each]) => each !== undefined);
  return Object.fromEntries(entries.map(([key, each]) => [key, withoutBigInts(each)]));
}

/** The schema's own parts by their addresses. No other address resolves. */
function lookupFor(schema: Schema | boolean): Record<string, Schema | boolean> {
  let followed = 0;
  return new Proxy(dereference(schema), {
    get(known, address: string) {
      if (++followed > MAX_REFERENCES) throw new RangeError();
      if (known[address] === undefined) throw new UnusableSchema('a $ref leads to nothing in the schema itself');
      return known[address];
    },
  });
}

/** xLAM and its kin give the properties alone, with no `type: object` around them. */
function asSchema(parameters: unknown): unknown {
  const given = typeof parameters === 'string' ? parse(parameters) : parameters;
  const entries = Object.entries(asObject(given));
  const isKeyword = (key: string): boolean => MAPS_OF_SCHEMAS.has(key) || key === 'additionalProperties';
  const isBare =
    entries.length > 0 && entries.every(([key, value]) => isPresent(asObject(value).type) && !isKeyword(key));
  if (isBare) return { properties: given };
  return Array.isArray(given) && given.length === 0 ? {} : given;
}

/** Keywords that fail only because a schema within them did. That schema has an error of its own. */
const CONTAINERS = new Set(['properties', 'items', 'prefixItems', 'allOf', '$ref', 'if', 'false', 'dependentSchemas']);
const ALTERNATIVES = /\/(anyOf|oneOf)\/\d+\//;

function describe(errors: readonly OutputUnit[]): string[] {
  const pointerOf = (location: string): string => decodeURI(location.slice(1));
  const breaches = errors.flatMap(({ keyword, keywordLocation, instanceLocation, error }, index) => {
    if (CONTAINERS.has(keyword) || ALTERNATIVES.test(keywordLocation)) return [];
    const pointer = pointerOf(instanceLocation);
    if (keyword === 'required') return `required at ${pointer}/${/"(.*)"/s.exec(error)?.[1]}`;
    if (!/^(additional|unevaluated)/.test(keyword))
      return `${keyword === 'format' ? 'pattern' : keyword} at ${pointer || 'the top'}`;
    // The next error is about the member itself. The validator also calls one surplus that is declared and has failed.
    const next = errors[index + 1];
    if (next?.keyword !== 'false') return [];
    const member = `${next.instanceLocation}/`;
    const hasFailed = errors.some((each) => each !== next && `${each.instanceLocation}/`.startsWith(member));
    return hasFailed ? [] : `${keyword} at ${pointerOf(next.instanceLocation)}`;
  });
  if (breaches.length > 0) return [...new Set(breaches)];
  return errors.slice(-1).map(({ instanceLocation }) => `false at ${pointerOf(instanceLocation) || 'the top'}`);
}

export const checkSchema: SchemaCheck = (parameters, value) => {
  const rewriter = new Rewriter(value);
  try {
    const schema = rewriter.rewrite(asSchema(parameters));
    const lookup = rewriter.hasReferences ? lookupFor(schema) : {};
    return { breaches: describe(validate(withoutBigInts(value), schema, '2020-12', lookup, false).errors) };
  } catch (error) {
    if (error instanceof UnusableSchema) return { unusable: error.message };
    // The validator's own messages may quote the value.
    return { unusable: error instanceof RangeError ? 'it refers to itself without end' : 'it is no valid JSON Schema' };
  } finally {
    for (const name of rewriter.formats) delete format[name];
  }
};
