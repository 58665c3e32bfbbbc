/** `POST /convopack/validate`, `/repair` and `/pack`: the library's results as JSON. */
import { publicError } from '../../api/boundary.js';
import { open } from '../../api/input.js';
import { packResultOf } from '../../api/pack-result.js';
import { resultOf } from '../../api/repair.js';
import { validateWith } from '../../api/validate.js';
import { OPTIONS, readValue } from '../../context.js';
import { parseExact, stringify } from '../../json/text.js';
import type { JsonObject } from '../../json/value.js';
import type { Answer } from '../../node/gateway/server.js';
import { repair } from '../../operations/repair.js';
import { BudgetError, ConversationRefusedError, ConvopackError } from '../../util/errors.js';
import { boolean } from '../../util/value-types.js';
import { type PackSettings, packConversation } from '../commands/pack.js';
import { sectionOptions } from '../config.js';

export interface Question {
  name: keyof typeof WORK;
  query: string;
  bytes: Uint8Array;
}

const WORK = {
  validate: (input: unknown, options: PackSettings) => validateWith(input, options),
  repair(input: unknown, options: PackSettings) {
    const opened = open(input, options);
    return resultOf(opened, repair(opened.revision, options), options);
  },
  async pack(input: unknown, options: PackSettings) {
    const opened = open(input, options);
    return packResultOf(opened, await packConversation(opened.revision, options), options);
  },
};

export const isQuestion = (name: string): name is Question['name'] => Object.hasOwn(WORK, name);

/** These options are fixed when the gateway starts: one decides the policy, and the other may name a file. */
const FIXED = /^(readOnly|tokenizer)$/;

/** A query may set what a config file may and the library has, and so never a file or a command. */
function optionsIn(query: string, command: string): JsonObject {
  const inLibrary = new Set(OPTIONS.flatMap(({ name, library }) => (library === false ? [] : name)));
  const allowed = sectionOptions(command).filter(({ name }) => inLibrary.has(name) && !FIXED.test(name));
  const entries = [...new URLSearchParams(query)].map(([name, text]) => {
    const type = allowed.find((option) => option.name === name)?.type;
    if (!type) {
      const names = allowed.map((option) => option.name).join(', ');
      throw new ConvopackError(`the query may set only ${names}`, { code: 'INVALID_OPTION' });
    }
    const value =
      type === boolean ? ({ '': true, true: true, false: false }[text] ?? text) : (type.fromText?.(text) ?? text);
    return [name, readValue(type, value, name)];
  });
  return Object.fromEntries(entries);
}

export async function answer({ name, query, bytes }: Question, settings: PackSettings): Promise<Answer> {
  try {
    const input = parseExact(textIn(bytes));
    if (input === undefined) throw new ConvopackError('the body is not JSON in UTF-8', { code: 'INVALID_INPUT' });
    // The gateway's own budget is for packing, and a history that needs packing is not a faulty one.
    const budget = name === 'pack' ? settings.budget : undefined;
    return {
      status: 200,
      json: stringify(await WORK[name](input, { ...settings, budget, ...optionsIn(query, name) })),
    };
  } catch (cause) {
    const error = cause instanceof ConvopackError ? (publicError(cause, undefined) as ConvopackError) : undefined;
    const { code = 'INTERNAL', message = `convopack failed on it (${(cause as Error).name})` } = error ?? {};
    const minimum = error instanceof BudgetError ? error.minimum : undefined;
    const status = error instanceof ConversationRefusedError ? 422 : error ? 400 : 500;
    return { status, json: JSON.stringify({ error: { code, message, minimum } }) };
  }
}

/** Bytes that are not UTF-8 give no text, since decoding would change them in silence. */
function textIn(bytes: Uint8Array): string {
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(bytes);
  } catch {
    return '';
  }
}
