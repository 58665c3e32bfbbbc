/** What calls and results look like in any format, by the words that people choose for their keys and types. */
import { parseExact } from '../../json/text.js';
import { isContainer, isObject, type JsonObject } from '../../json/value.js';
import { byKey, type Node, nameOf, walk, wordsOf } from '../../model/unread.js';

const HALF =
  'calls?|uses?|results?|responses?|requests?|invocations?|invoke|returns?|outputs?|executions?|observations?';
const CALL_KEY = new RegExp(`(^| )((tools?|functions?|func|fn|mcp|plugin) ?(${HALF})( ids?| list| json)?|tool name)$`);
const CALL_TAG = new RegExp(`(^| )(tools?|function|mcp|plugin|action|command) ?(${HALF}|start|end|message)( |$)`);
/** These types mean a call or a result on a block or an event, and may mean anything in metadata. */
const SHORT_TAG = /^(tool|function|action|observation|call|invoke|invocation|exec|execute)$/;
const TAG_KEY = /^\$?((message|msg|event|block|content|part|item|step) )?(type|kind)$|^(event|role|subtype)$/;

const TOOL_NAME_KEY = /^(tool|function|func|fn|api|plugin|skill|action|command|recipient)( name)?$/;
const NAME_KEY = /^(name|method|op|operation)$/;
const ARGUMENTS_KEY = /(^| )(arguments|args|kwargs)( json| str)?$|^(tool|action|function) (input|param\w*)$/;
/** Weaker keys for arguments, since settings and templates have them too. */
const INPUT_KEY = /^(inputs?|parameters|params|payload)$/;
const RESULT_KEY = /(^| )(results?|outputs?|observations?|response|stdout|return value)$/;
const OUTPUT_KEY = /^(observations?|stdout)$/;
/** Keys that say that the object under them records an action. */
const DEED_KEY = /(^| )(call|action|step|invocation|invoke|command|function|tool|plugin|skill|operation|execution)s?$/;
/** What lies under such a key is offered, expected or measured, and was not done. */
const NOT_DONE_KEY =
  /^(expected|gold|golden|ground|reference|target|available|allowed|enabled|suggested|max|num)( |$)|(^| )(usage|schema)$/;

/** Ids under these keys tie messages, runs and people together, and not calls to results. */
const LINK_KEY =
  /(^| )(parent|prev\w*|next|reply|thread|session|conversation|chat|trace|span|turn|run|message|msg|request|response|user|author|sender|model|version|feedback|quoted?|selected|created|time\w*|date)( |$)/;

/** The ids that OpenAI, Anthropic and Bedrock give to calls. */
const CALL_ID = /^(call_(?=\w*[A-Z])(?=\w*[a-z])\w{20,}|(toolu|tooluse)_[\w-]{8,})$/;
export const MAY_BE_JSON = /^\s*[[{]/;
const LABEL = /^[\w.:|/-]{1,100}$/;

export const isLabel = (value: unknown): value is string => typeof value === 'string' && LABEL.test(value);
export const isCallId = (value: unknown): boolean => typeof value === 'string' && CALL_ID.test(value);
export const isTagKey = byKey((key) => TAG_KEY.test(wordsOf(key)));
export const isLinkKey = byKey((key) => LINK_KEY.test(wordsOf(key)));
export const isNotDone = byKey((key) => NOT_DONE_KEY.test(wordsOf(key)));
export const isCallTag = byKey((tag) => CALL_TAG.test(wordsOf(tag)));
/** Whether a key can be part of a sign of a call. Every sign that rests on keys has at least one such key. */
export const isTellingKey = byKey((key) =>
  [CALL_KEY, ARGUMENTS_KEY, INPUT_KEY, OUTPUT_KEY, /^(tool|function|recipient)/].some((words) =>
    words.test(wordsOf(key)),
  ),
);

/** A value, or what it encodes if it is JSON within a string. */
export function decoded(value: unknown): unknown {
  return typeof value === 'string' && MAY_BE_JSON.test(value) ? (parseExact(value) ?? value) : value;
}

/** Every string in a value that is not empty. */
export function stringsIn(value: unknown): string[] {
  const strings: string[] = [];
  walk({ value, key: '' }, (node) => {
    const inner = decoded(node.value);
    if (typeof inner === 'string' && inner !== '') strings.push(inner);
    return inner;
  });
  return strings;
}

/** The first key with these words that has a value. */
function keyIn(object: JsonObject, words: RegExp, accepts: (value: unknown) => boolean = isFilled): string | undefined {
  for (const key in object) if (words.test(wordsOf(key)) && accepts(object[key])) return key;
  return undefined;
}

const isFilled = (value: unknown): boolean => isContainer(value) || (typeof value === 'string' && value !== '');
const holdsData = (value: unknown): boolean => isContainer(decoded(value));
const holdsObject = (value: unknown): boolean => isObject(decoded(value));

export const resultKeyIn = (object: JsonObject): string | undefined => keyIn(object, RESULT_KEY);

/** Whether a field's key says that it holds a call or a result. A setting, as in `tool_use: "off"`, holds none. */
export function isCallField({ key, value }: Node): boolean {
  // OpenAI's Harmony addresses a call to its tool.
  if (key === 'recipient') return typeof value === 'string' && /^(functions|browser|python|container)\b/.test(value);
  if (typeof key !== 'string' || !CALL_KEY.test(wordsOf(key))) return false;
  if (
    typeof value === 'string' &&
    /^(none|null|auto|required|on|off|yes|no|true|false|(en|dis)abled|n\/a)$/i.test(value)
  )
    return false;
  return stringsIn(value).length > 0;
}

/** Whether a value has such a field at any depth, other than among what is offered or expected. */
export function hasCallField(value: unknown): boolean {
  let found = false;
  walk({ value, key: '' }, (node) => {
    if (found || isNotDone(nameOf(node))) return undefined;
    found = isCallField(node);
    return node.value;
  });
  return found;
}

/** The value of the type, kind or role that says that an object is a call or a result. */
export function callTagIn(object: JsonObject, isWhole: boolean): string | undefined {
  const tells = (tag: unknown): boolean =>
    isLabel(tag) && (isCallTag(tag) || (isWhole && SHORT_TAG.test(wordsOf(tag))));
  const key = keyIn(object, TAG_KEY, tells);
  return key && String(object[key]);
}

/** A tool's definition has a name and parameters too, and they are a schema. */
function isDefinition(object: JsonObject): boolean {
  return Object.values(object).some((value) => isObject(value) && isObject(value.properties) && 'type' in value);
}

/**
 * The keys under which an object has a tool's name and what it was given. `isWhole` says that the object is a block, an
 * event or all that a message says, where even the commonest keys tell.
 */
export function nameWithArguments(object: JsonObject, node: Node, isWhole: boolean): [string, string] | undefined {
  const toolKey = keyIn(object, TOOL_NAME_KEY, isLabel);
  const nameKey = toolKey ?? keyIn(object, NAME_KEY, isLabel);
  if (!nameKey) return commandWithOutput(object);
  const isDeed =
    toolKey !== undefined || isWhole || [node, node.above].some((step) => DEED_KEY.test(wordsOf(nameOf(step))));
  const inputKey =
    keyIn(object, ARGUMENTS_KEY) ??
    (isDeed ? keyIn(object, INPUT_KEY) : resultKeyIn(object) && keyIn(object, INPUT_KEY, holdsObject)) ??
    (/^(tool|function)/i.test(toolKey ?? '') ? (resultKeyIn(object) ?? keyIn(object, /./, holdsObject)) : undefined);
  return inputKey && !isDefinition(object) ? [nameKey, inputKey] : commandWithOutput(object);
}

function commandWithOutput(object: JsonObject): [string, string] | undefined {
  const output = keyIn(object, OUTPUT_KEY);
  const command = output && keyIn(object, /^(action|command|cmd|code)$/);
  return output && command ? [command, output] : undefined;
}

export interface Labelled {
  key: string;
  label: string;
}

/** The strings in an object that could be a call's name or id, if it also has something that could be arguments. */
export function labelsBesideData(object: JsonObject): Labelled[] {
  const entries = Object.entries(object);
  if (!entries.some(([key, value]) => holdsData(value) && !isNotDone(key)) || isDefinition(object)) return [];
  return entries.flatMap(([key, label]) => (isLabel(label) && !isTagKey(key) && !isLinkKey(key) ? { key, label } : []));
}
