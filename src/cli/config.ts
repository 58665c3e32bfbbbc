/** `convopack.config.json`: defaults for flags, rule severities and the tool policy. Flags win. */
import { existsSync, readFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import type { Command, Option } from 'commander';
import { ConvopackError } from '../errors.js';
import { parse } from '../json/text.js';
import { asObject, isObject, type JsonObject } from '../json/value.js';
import { checklistFor } from '../rules/checks.js';

const FILE_NAME = 'convopack.config.json';
export const CONFIG_VERSION = 1;

/** Flags that write files or run a command are for the command line alone: a config file may come with a checkout. */
const COMMAND_LINE_ONLY = new Set([
  ...['output', 'outDir', 'write', 'report', 'rejects', 'trail', 'updateBaseline', 'summarize', 'interactive'],
  ...['config', 'rule', 'dryRun', 'diff', 'format', 'each', 'around', 'faults', 'full', 'against', 'help', 'version'],
]);
const OWN_KEYS = ['$schema', 'version', 'rules', 'policy'];

/** The options that a config file may set, by key. */
export function configurable(program: Command): Map<string, Option> {
  const options = program.commands.flatMap((command) => command.options);
  return new Map(
    options.map((option) => [option.attributeName(), option] as const).filter(([key]) => !COMMAND_LINE_ONLY.has(key)),
  );
}

/** A command's options: its flags over the config file. */
export function settingsOf<T>(command: Command): T {
  const { config: named, rule = [], ...flags } = command.opts();
  const file = named ?? findUpward(resolve('.'));
  const config = file === undefined ? {} : load(file, configurable(command.parent ?? command));
  const settings: JsonObject = {
    ...flags,
    policy: config.policy,
    rules: { ...asObject(config.rules), ...severitiesIn(rule) },
  };
  for (const option of command.options) {
    const key = option.attributeName();
    if (config[key] === undefined || command.getOptionValueSource(key) === 'cli') continue;
    // One file serves every command, and a budget for packing is not meant to fail validation.
    if (key !== 'budget' || command.name() !== 'validate')
      settings[key] = flagValue(config[key], option, `${file}: ${key}`);
  }
  checklistFor(undefined, settings);
  return settings as T;
}

function findUpward(folder: string): string | undefined {
  const file = join(folder, FILE_NAME);
  if (existsSync(file)) return file;
  return dirname(folder) === folder ? undefined : findUpward(dirname(folder));
}

function load(file: string, options: Map<string, Option>): JsonObject {
  if (!existsSync(file)) throw new ConvopackError(`${file}: no such config file`);
  const config = parse(readFileSync(file, 'utf8').replace(/^\ufeff/, ''));
  if (!isObject(config))
    throw new ConvopackError(`${file}: a config file must be one JSON object, with no comments or trailing commas`);
  if ((config.version ?? CONFIG_VERSION) !== CONFIG_VERSION) {
    throw new ConvopackError(`${file}: this convopack reads config version ${CONFIG_VERSION}: upgrade convopack`);
  }
  if (config.rules !== undefined && !isObject(config.rules))
    throw new ConvopackError(`${file}: rules must map rule names to off, warn or error`);
  for (const key of Object.keys(config)) {
    if (COMMAND_LINE_ONLY.has(key) && key !== 'version')
      throw new ConvopackError(`${file}: "${key}" can only be given on the command line`);
    if (!options.has(key) && !OWN_KEYS.includes(key)) {
      throw new ConvopackError(
        `${file}: unknown key "${key}": the keys are ${[...OWN_KEYS, ...options.keys()].join(', ')}`,
      );
    }
  }
  return config;
}

/** A value from the file is judged as the flag's would be. */
function flagValue(value: unknown, option: Option, where: string): unknown {
  const takesValue = option.required || option.optional;
  if (typeof value === 'boolean' && !option.required) return value;
  if (!takesValue) throw new ConvopackError(`${where} must be true or false`);
  if (isObject(value) || value === null || typeof value === 'boolean')
    throw new ConvopackError(`${where} must be a value that ${option.long} takes`);
  try {
    return option.parseArg ? option.parseArg(String(value), undefined) : String(value);
  } catch (error) {
    throw new ConvopackError(`${where}: ${(error as Error).message}`);
  }
}

function severitiesIn(pairs: string[]): JsonObject {
  return Object.fromEntries(pairs.map((pair) => [pair.split('=')[0], pair.split('=')[1] ?? '']));
}
