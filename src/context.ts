/**
 * Every option, in one table, and the `Context` that the engine gets from them. The table gives the library's checks,
 * the CLI's flags and their help, the keys of the config file, and its JSON Schema.
 */

import { isContainer, isObject } from './json/value.js';
import type { Checked, Context, RepairOptions } from './model/context.js';
import type { Format } from './model/format.js';
import { parsePin } from './model/pins.js';
import type { CompiledPolicy } from './model/policy.js';
import type { ActiveRules } from './model/rule.js';
import { A_DURATION, isDuration } from './policy/duration.js';
import { compilePolicy, withReadOnly } from './policy/policy.js';
import { checkPolicy, policySchema } from './policy/schema.js';
import { FORMAT_NAMES, OUTPUT_FORMATS, REGISTRY, RULES } from './registry.js';
import { activeRules } from './rules/checks.js';
import { type HostHint, hostHintOf } from './targets/active-hosts.js';
import { TARGET_NAMES } from './targets/hosts.js';
import { modelNamed } from './targets/models.js';
import { createCounter } from './tokens/counter.js';
import { getOrCreate, lazy } from './util/collections.js';
import { ConvopackError } from './util/errors.js';
import { nearest } from './util/nearest.js';
import {
  boolean,
  callback,
  count,
  either,
  fields,
  listOf,
  mapOf,
  names,
  oneOf,
  text,
  tokens,
  type ValueType,
  valueType,
} from './util/value-types.js';
import { warn } from './util/warn.js';

interface OptionEntry {
  type: ValueType;
  /** The flag, as commander writes it. An entry without one is for code, and for the config file if its type has a schema. */
  flag?: string;
  /** The library's build drops this and the other fields that only describe a flag. */
  help?: string;
  /** The help of a switch's `--no-` form, which is otherwise not listed. */
  negatedHelp?: string;
  /** Values for the shell to offer on Tab, where the type has no fixed choices. */
  suggests?: readonly string[];
  /** The value's type in the library, if that differs. `false` if the library has no such option. */
  library?: ValueType | false;
  /**
   * Whether a config file may set it; `section` allows that under `commands` only. By default it may, unless the flag
   * names a file, a folder or a command, because a config file may come with someone else's checkout.
   */
  config?: boolean | 'section';
  /** The flags that cannot be given with this one, by option name. */
  conflicts?: readonly string[];
  /** The commands that take it, if only some of its group's do. */
  commands?: readonly string[];
  /** The commands whose help leaves the flag out. */
  hiddenIn?: readonly string[];
  /** Set for an option that works and is not advertised, so that no warning suggests it. */
  internal?: boolean;
}

/** Options that the same commands take. `library` and `config` are defaults for the entries. */
interface OptionGroup extends Pick<OptionEntry, 'library' | 'config'> {
  commands: readonly string[];
  /** The heading in `--help`. */
  heading?: string;
  options: Record<string, OptionEntry>;
}

export interface OptionSpec extends Omit<OptionEntry, 'commands'>, Pick<OptionGroup, 'commands' | 'heading'> {
  name: string;
}

const pins = listOf('a list of pins', (pin) =>
  typeof pin === 'string' || typeof pin === 'number' ? parsePin(pin) : undefined,
);

const duration = valueType(A_DURATION, isDuration, () => ({ anyOf: [{ type: 'string' }, { type: 'number' }] }));

const LEVELS = ['off', 'warn', 'warning', 'error'];

const ruleLevels: ValueType = {
  expected: 'a map from rule names to off, warn or error',
  read(value) {
    if (!isObject(value)) return undefined;
    const known = RULES.map(({ name }) => name);
    for (const [name, level] of Object.entries(value)) {
      if (!known.includes(name))
        throw new ConvopackError(`unknown rule "${name}": did you mean ${nearest(name, known)}?`);
      if (!LEVELS.includes(level as string)) throw new ConvopackError(`the rule ${name} must be off, warn or error`);
    }
    return value;
  },
  schema: () => ({
    description: 'Severities by rule name.',
    type: 'object',
    additionalProperties: false,
    properties: Object.fromEntries(
      RULES.map(({ name, summary }) => [name, { description: summary, $ref: '#/definitions/level' }]),
    ),
  }),
};

/** The schemas that the options' own schemas refer to. */
export const SCHEMA_DEFINITIONS = { level: { enum: LEVELS } };

const policy: ValueType = {
  expected: 'an object',
  read(value) {
    checkPolicy(value);
    return value;
  },
  schema: () => policySchema,
};

const position: ValueType = {
  expected: 'a line number, from 1, or a line and a message, as in 12:3',
  read(value) {
    const [, line, message] = /^([1-9]\d*)(?::(\d+))?$/.exec(String(value)) ?? [];
    return line && { line: Number(line), message: message === undefined ? undefined : Number(message) };
  },
};

const someText = valueType('a string that is not empty', (value) => typeof value === 'string' && value !== '');
const modelName = valueType(
  "a model's name, such as gpt-5",
  (value) => typeof value === 'string' && value !== '',
  text.schema,
);
const price = valueType(
  'dollars for a million tokens',
  (value) => typeof value === 'number' && value >= 0,
  () => ({ type: 'number', minimum: 0 }),
);
const knownModel = valueType(
  'the name of a known model, such as gpt-5',
  (value) => typeof value === 'string' && modelNamed(value) !== undefined,
  text.schema,
);
const customModel = fields({
  like: knownModel,
  window: tokens,
  maxInput: tokens,
  maxOutput: tokens,
  prices: fields({ input: price, output: price, cacheRead: price, cacheWrite: price }, ['input', 'output']),
});
const port: ValueType = {
  ...count(),
  expected: 'a port, from 0 to 65535',
  read: (value) => (Number(value) <= 65_535 ? count().read(value) : undefined),
};
const reserve: ValueType = {
  expected: `${tokens.expected}, or auto`,
  read: (value) => (value === 'auto' ? value : /\d/.test(String(value)) ? tokens.read(value) : undefined),
  schema: () => ({ anyOf: [{ const: 'auto' }, tokens.schema?.()] }),
};
const files: ValueType = { ...names, fromText: (file) => [file] };
const edits = valueType(
  'the `edits` of pack, repair or collapse',
  (value) => Array.isArray(value) && value.every(isObject),
);
const evidence = valueType('the events of a trail, spans, or an earlier copy of the history', isContainer);
const tokenizerName = oneOf(['o200k', 'cl100k', 'approx']);
const strategyName = oneOf(['recency', 'first-fit', 'importance']);

const PACKERS = ['pack', 'serve'];
const WRITERS = ['pack', 'repair', 'convert', 'collapse'];
const READERS = [...WRITERS, 'validate', 'filter', 'stats', 'show', 'audit'];

/** In the order of `--help`. A name may come twice, for commands that mean different things by it. */
const GROUPS: readonly OptionGroup[] = [
  {
    commands: ['serve'],
    heading: 'Gateway',
    library: false,
    // A config file may come with someone else's checkout, so it decides neither where keys go nor who may connect.
    config: false,
    options: {
      upstream: { type: text, flag: '--upstream <url>', help: 'the server to which every request goes' },
      port: {
        type: port,
        flag: '--port <number>',
        help: 'the port to listen on (default: 8787, or with a command any that is free)',
      },
      host: { type: text, flag: '--host <address>', help: 'the address to listen on (default: 127.0.0.1)' },
      fit: {
        type: boolean,
        library: boolean,
        config: true,
        flag: '--fit',
        help: 'with no budget, pack only once the upstream has refused a request as too long',
      },
      maxBody: {
        type: count(1),
        config: true,
        flag: '--max-body <MiB>',
        help: 'refuse a larger request with a 413 (default: 64)',
      },
      log: { type: text, flag: '--log <file>', help: 'append the log to a file, not to standard error' },
      report: { type: text, flag: '--report <file>', help: 'list every edit, as NDJSON' },
      record: { type: text, flag: '--record <file>', help: 'append each request to a private log, as it came' },
      fetch: { type: callback, library: callback },
      onRequest: { type: callback, library: callback },
    },
  },
  {
    commands: PACKERS,
    options: {
      budget: {
        type: tokens,
        flag: '-b, --budget <tokens>',
        help: "as 8000 or 8k (default: for pack, the model's context window)",
      },
      reserve: {
        type: reserve,
        flag: '--reserve <tokens|auto>',
        suggests: ['auto'],
        help: "leave this much of the budget free for the reply; auto leaves what a session's client sends and its log does not show",
      },
      strategy: {
        type: strategyName,
        library: either(strategyName, callback),
        flag: '--strategy <name>',
        help: 'what to keep: the newest (default), the oldest, or by score',
      },
      score: { type: callback },
      pin: {
        type: pins,
        flag: '--pin <pins>',
        suggests: ['system', 'first-user', 'last-user', 'last', 'none'],
        help: 'always keep: system, first-user, last-user, last, tool:NAME, message indexes, or none (default: system,last-user,last)',
      },
      repair: { type: boolean, flag: '--no-repair', help: 'pack the input as it is' },
      explain: { type: boolean, flag: '--explain', help: 'show each unit, its tokens, and why it was kept or dropped' },
      onPack: { type: callback },
    },
  },
  {
    commands: PACKERS,
    heading: 'Carrying on',
    options: {
      digest: {
        type: boolean,
        flag: '--digest',
        help: 'leave notes of what is evicted, in at most half of the budget',
      },
      clearResults: {
        type: count(),
        library: either(boolean, count()),
        flag: '--clear-results [count]',
        help: 'before evicting, clear results and long arguments older than the newest so many (default: 3)',
      },
      maxResult: {
        type: tokens,
        flag: '--max-result <tokens>',
        help: 'before evicting, cut any result to this, keeping its start, its end and its error lines',
      },
      offload: {
        type: text,
        library: false,
        flag: '--offload <folder>',
        help: 'store whatever is removed as text files, and say in the history where they are',
      },
      stable: {
        type: boolean,
        flag: '--stable',
        help: 'cut a growing history at the same place for many requests, to keep the prompt cache',
      },
      cacheMarks: {
        type: boolean,
        flag: '--cache-marks',
        help: 'place Anthropic or Bedrock cache breakpoints; implies --stable',
      },
      summarize: {
        type: text,
        library: callback,
        flag: '--summarize <command>',
        help: 'send what is evicted to a shell command, and keep what it prints',
      },
      summaryTokens: {
        type: tokens,
        flag: '--summary-tokens <tokens>',
        help: 'the most that a summary may take (default: a quarter of the budget)',
      },
      summaryTimeout: {
        type: duration,
        flag: '--summary-timeout <duration>',
        help: 'how long to wait for the command (default: 60s)',
      },
    },
  },
  {
    commands: PACKERS,
    heading: 'Collapsing',
    options: {
      collapse: { type: boolean, flag: '--collapse', help: 'before evicting, fold results that repeat' },
    },
  },
  {
    commands: [...PACKERS, 'collapse'],
    heading: 'Collapsing',
    options: {
      superseded: {
        type: boolean,
        flag: '--superseded',
        help: 'also clear an older, different result of the same read-only call',
      },
      dropCalls: {
        type: boolean,
        flag: '--drop-calls',
        help: 'also remove repeated read-only rounds whole, where no write lies between',
      },
      readOnly: { type: names, flag: '--read-only <tools>', help: 'tools that change nothing, by name or glob' },
    },
  },
  {
    commands: ['validate', 'filter'],
    options: {
      lint: {
        type: boolean,
        flag: '--lint',
        help: 'also warn of undeclared tools, bad or made-up arguments, and duplicates',
      },
    },
  },
  {
    commands: ['validate', 'filter'],
    library: false,
    options: {
      // A budget for packing is not meant to fail validation, so the top level of a config file does not set this one.
      budget: {
        type: tokens,
        config: 'section',
        flag: '-b, --budget <tokens>',
        help: 'fail a conversation that is longer than this, as 8000 or 8k',
      },
    },
  },
  {
    commands: ['validate'],
    library: false,
    options: {
      // A config file may name this file, because it is only read and `--update-baseline` replaces nothing but a baseline.
      baseline: {
        type: text,
        config: true,
        flag: '--baseline <file>',
        help: 'report only the faults that this file does not list',
      },
      updateBaseline: {
        type: boolean,
        config: false,
        flag: '--update-baseline',
        help: 'list the faults of this run in the baseline',
      },
    },
  },
  {
    commands: ['repair'],
    library: false,
    config: false,
    options: {
      interactive: {
        type: boolean,
        flag: '-i, --interactive',
        help: 'choose the fix for each fault, see the diff, then write in place with a backup',
      },
    },
  },
  {
    commands: ['sessions'],
    library: false,
    config: false,
    options: {
      stuck: { type: boolean, flag: '--stuck', help: 'only the sessions that have errors' },
      here: { type: boolean, flag: '--here', help: 'only the sessions of the project in this folder' },
      cache: { type: boolean, flag: '--no-cache', help: 'read every session afresh, and store no summaries' },
      format: { type: oneOf(['text', 'json']), flag: '--format <format>', help: 'how to print; text is the default' },
    },
  },
  {
    commands: ['stats'],
    library: false,
    options: {
      format: {
        type: oneOf(['text', 'json']),
        config: false,
        flag: '--format <format>',
        help: 'how to print; text is the default',
      },
      each: { type: boolean, config: false, flag: '--each', help: 'print one JSON line for each conversation' },
      budget: { type: tokens, flag: '-b, --budget <tokens>', help: 'count the conversations that exceed this' },
    },
  },
  {
    commands: ['show'],
    library: false,
    config: false,
    options: {
      around: {
        type: position,
        flag: '--around <line>',
        help: 'only what is near a line; 12:3 is message 3 of the conversation on line 12',
      },
      faults: { type: boolean, flag: '--faults', help: 'only the faults, each with what is near it' },
      grep: {
        type: someText,
        flag: '--grep <text>',
        help: 'only the messages that hold this text, in any case',
      },
      tail: {
        type: count(1),
        flag: '--tail <count>',
        help: 'only the last so many messages of each conversation, or the last matches or faults',
      },
      context: {
        type: count(),
        config: true,
        flag: '-C, --context <messages>',
        help: 'how many messages count as near (default: 5 for --around, 2 for --faults, else 0)',
      },
      full: { type: boolean, flag: '--full', help: 'print whole contents, and call ids' },
    },
  },
  {
    commands: ['show'],
    heading: 'Page',
    library: false,
    config: false,
    options: {
      html: { type: boolean, flag: '--html', help: 'write one page for a browser, with a chart and a search' },
      output: { type: text, flag: '-o, --output <file>', help: 'write the page to a file, not to standard output' },
      budget: {
        type: tokens,
        flag: '-b, --budget <tokens>',
        help: 'mark on the page what pack would keep within this',
      },
    },
  },
  {
    commands: ['convert'],
    options: {
      to: { type: oneOf(OUTPUT_FORMATS), flag: '--to <format>', help: 'the format to write' },
      toModel: { type: modelName, flag: '--to-model <name>', help: 'the model that the output names' },
    },
  },
  {
    commands: ['proxy'],
    library: false,
    options: {
      readOnly: {
        type: names,
        flag: '--read-only <tools>',
        help: 'the tools that have no side effects, by name or glob',
      },
      trustAnnotations: {
        type: boolean,
        flag: '--trust-annotations',
        help: "take the server's readOnlyHint at its word",
      },
      ttl: {
        type: text,
        flag: '--ttl <duration>',
        help: 'how long a result stays fresh, as 30s (default: only calls in flight are shared)',
      },
      trail: { type: text, flag: '--trail <file>', help: 'append the audit trail to a file' },
      requireTrail: {
        type: boolean,
        flag: '--require-trail',
        help: 'run a call with side effects only once the trail has recorded it',
      },
      principal: { type: text, config: false, flag: '--principal <name>', help: 'who is calling, for the trail' },
      allow: { type: names, flag: '--allow <tools>', help: 'list and run only these tools, by name or glob' },
      deny: { type: names, flag: '--deny <tools>', help: 'neither list nor run these tools, by name or glob' },
    },
  },
  {
    commands: ['audit'],
    options: {
      against: {
        type: text,
        library: evidence,
        flag: '--against <file>',
        help: 'a trail, OpenTelemetry spans, or an earlier copy of the log',
      },
      report: {
        type: files,
        library: edits,
        flag: '--report <file>',
        help: 'the report of pack, repair or collapse, whose changes are no findings; may be repeated',
      },
      covers: {
        type: names,
        flag: '--covers <tools>',
        help: 'the tools that a trail or spans cover, by name or glob (default: all)',
      },
      verify: {
        type: boolean,
        library: false,
        config: false,
        conflicts: ['against', 'report', 'covers', 'scope', 'principal'],
        flag: '--verify',
        help: 'check the trails that are given as input: their chains, and their own sense',
      },
      trailKey: { type: someText },
    },
  },
  {
    commands: ['audit', 'stats', 'show'],
    heading: 'Trails',
    config: false,
    options: {
      run: { type: text, flag: '--run <id>', help: 'only the calls of this run of a trail' },
      scope: { type: text, flag: '--scope <scope>', help: 'only those of this scope, as it was stated or by its hash' },
      principal: { type: text, flag: '--principal <name>', help: 'only those of this principal' },
    },
  },
  {
    commands: ['validate', 'audit'],
    heading: 'Report',
    library: false,
    options: {
      format: {
        type: oneOf(['text', 'json', 'ndjson', 'github', 'sarif', 'junit']),
        config: false,
        flag: '--format <reporter>',
        help: "how to report (default: text, or by --output's ending)",
      },
      output: {
        type: text,
        flag: '-o, --output <file>',
        help: 'write the report to a file, and text to standard output',
      },
      showAll: {
        type: boolean,
        flag: '--show-all',
        help: 'list every finding as text, not the first few of each rule',
      },
      maxWarnings: { type: count(), flag: '--max-warnings <count>', help: 'fail if there are more warnings than this' },
    },
  },
  {
    commands: [...WRITERS, 'serve'],
    heading: 'Repair',
    options: {
      dangling: {
        type: oneOf(['stub', 'drop']),
        flag: '--dangling <fix>',
        help: 'what becomes of a call with no result (default: stub)',
      },
      orphans: {
        type: oneOf(['demote', 'drop']),
        flag: '--orphans <fix>',
        help: 'what becomes of a result with no call (default: demote)',
      },
      thinking: {
        type: oneOf(['strip', 'strip-all', 'keep']),
        flag: '--thinking <fix>',
        help: 'what becomes of signed reasoning after an edit (default: as the model needs)',
      },
    },
  },
  {
    commands: [...WRITERS, 'filter'],
    heading: 'Output',
    library: false,
    config: false,
    options: {
      output: {
        type: text,
        conflicts: ['outDir', 'write'],
        flag: '-o, --output <file>',
        help: 'write to a file, not to standard output',
      },
      outDir: {
        type: text,
        conflicts: ['write'],
        flag: '--out-dir <folder>',
        help: 'write each input to a folder, under its own name',
      },
      write: { type: boolean, flag: '-w, --write', help: 'replace each input, and keep a backup' },
      dryRun: { type: boolean, flag: '--dry-run', help: 'list the edits, and write nothing' },
      diff: {
        type: boolean,
        commands: WRITERS,
        hiddenIn: ['convert'],
        flag: '--diff',
        help: 'show the changes in place of the output',
      },
      report: { type: text, commands: WRITERS, flag: '--report <file>', help: 'list every edit, as NDJSON' },
      rejects: {
        type: text,
        flag: '--rejects <file>',
        help: 'receive the original bytes of what could not be written',
      },
    },
  },
  {
    commands: READERS,
    heading: 'Input',
    options: {
      from: { type: oneOf(FORMAT_NAMES), flag: '--from <format>', help: 'the format, where detection cannot tell' },
      path: {
        type: text,
        flag: '--path <a.b>',
        help: 'where the history, or each message, is in a wrapper of your own',
      },
      groupBy: {
        type: text,
        library: false,
        flag: '--group-by <key>',
        help: 'the key that tells interleaved conversations apart',
      },
      as: { type: oneOf(['request', 'log', 'training']), flag: '--as <purpose>', help: 'what the input is for' },
    },
  },
  {
    commands: [...READERS, 'serve'],
    heading: 'Input',
    options: {
      target: { type: oneOf(TARGET_NAMES), flag: '--target <host>', help: "add a host's own rules" },
      model: { type: text, flag: '--model <name>', help: "the model that will read it (default: the record's)" },
      tokenizer: {
        type: text,
        library: either(tokenizerName, callback),
        flag: '--tokenizer <name|path>',
        suggests: tokenizerName.choices,
        help: `how to count tokens (default: the model's) (choices: "o200k", "cl100k", "approx", a tokenizer.json, or a model's folder with its chat template)`,
      },
      strict: {
        type: boolean,
        flag: '--strict',
        help: 'treat warnings as errors',
        negatedHelp: 'undo a config file\'s "strict"',
      },
      rule: {
        type: names,
        library: false,
        config: false,
        flag: '--rule <name=level>',
        suggests: ['off', 'warn', 'error'],
        help: 'set a rule to off, warn or error',
      },
      rules: { type: ruleLevels },
      policy: { type: policy },
      models: { type: mapOf(customModel, 'Models of your own, and corrections of known ones, by name.') },
      limit: { type: valueType('a number', (value) => typeof value === 'number'), internal: true },
      memo: {
        type: valueType('a Map', (value) => typeof (value as Map<string, number>).set === 'function'),
        internal: true,
      },
    },
  },
  {
    commands: [...READERS, 'serve', 'proxy'],
    heading: 'General',
    library: false,
    options: {
      config: {
        type: text,
        flag: '--config <file>',
        help: 'the config file (default: the nearest convopack.config.json)',
      },
    },
  },
  {
    commands: [...READERS, 'serve'],
    heading: 'General',
    library: false,
    options: {
      quiet: { type: boolean, flag: '-q, --quiet', help: 'print errors only, and no summary' },
      jobs: {
        type: count(1),
        flag: '-j, --jobs <count>',
        help: 'how many threads share a large input (default: all cores)',
      },
    },
  },
];

const LISTED: readonly OptionSpec[] = GROUPS.flatMap(({ options, ...group }) =>
  Object.entries(options).map(([name, entry]) => ({ name, ...group, ...entry })),
);

/** The flags of `pack` that `show` takes too, and hands on to it. */
export const PREVIEWED = ['reserve', 'strategy', 'pin', 'digest', 'clearResults', 'maxResult', 'collapse'];

export const OPTIONS: readonly OptionSpec[] = LISTED.concat(
  LISTED.filter(({ name, commands }) => commands.includes('pack') && PREVIEWED.includes(name)).map((option) => ({
    ...option,
    commands: ['show'],
    heading: 'Page, with a budget',
    library: false,
    config: false,
  })),
);

/** Returns a value as the engine takes it, or throws. `subject` is what the error calls the option. */
export function readValue(type: ValueType, value: unknown, subject: string): unknown {
  const checked = type.read(value);
  if (checked === undefined) throw new ConvopackError(`${subject} must be ${type.expected}`);
  return checked;
}

const libraryOptions = lazy(
  () => new Map(OPTIONS.filter(({ library }) => library !== false).map((option) => [option.name, option])),
);

/**
 * Checks the options of a library call. An option that is `null` counts as left out. A function ignores the options of
 * the others, so that one object can serve them all. `own` has the types of options that only this function takes.
 */
export function checkOptions<Options>(
  given: Options | null | undefined,
  own: Record<string, ValueType> = {},
): Checked<Options> {
  const options = given ?? {};
  if (!isObject(options)) throw new ConvopackError('the options must be an object', { code: 'INVALID_OPTION' });
  const checked: Record<string, unknown> = {};
  for (const [name, value] of Object.entries(options)) {
    try {
      if (name === 'groupBy') throw new ConvopackError('groupBy is for files: pass each conversation by itself');
      const option = libraryOptions().get(name);
      const type = Object.hasOwn(own, name) ? own[name] : option && (option.library || option.type);
      if (!type) warnOfUnknown(name, Object.keys(own));
      else if (value !== undefined && value !== null) checked[name] = readValue(type, value, `the option ${name}`);
    } catch (error) {
      if (!(error instanceof ConvopackError)) throw error;
      const message = error.message.includes(name) ? error.message : `${name}: ${error.message}`;
      throw new ConvopackError(message, { code: 'INVALID_OPTION' });
    }
  }
  return checked as Checked<Options>;
}

const warned = new Set<string>();
/** A caller could pass keys that come from data, so the number that are remembered, and warned of, has a limit. */
const MAX_WARNINGS = 1000;

/** An unknown key does not throw, because the first release ignored it and programs may pass one. */
function warnOfUnknown(name: string, ownNames: readonly string[]): void {
  if (warned.has(name) || warned.size >= MAX_WARNINGS) return;
  warned.add(name);
  const known = [...libraryOptions().values()].filter(({ internal }) => !internal).map((option) => option.name);
  const hint = OPTIONS.some((option) => option.name === name)
    ? 'It is for the command line only.'
    : `Did you mean "${nearest(name, [...known, ...ownNames])}"?`;
  warn(`convopack: the option "${name}" is unknown, and was ignored. ${hint}`);
}

/** Builds the context for options that have been checked. Rules and policies are worked out once, when first asked for. */
export function createContext<Options extends Checked<RepairOptions> & { readOnly?: string | readonly string[] }>(
  options: Options,
): Options & Context {
  const rules = new Map<string | undefined, Map<HostHint | undefined, Map<Format | undefined, ActiveRules>>>();
  const policies = new Map<string | undefined, CompiledPolicy>();
  return {
    ...options,
    rulesFor(format, model) {
      const hint = hostHintOf(this.modelNameFor({ model }));
      const byHint = getOrCreate(rules, this.target, () => new Map());
      const byFormat = getOrCreate(byHint, hint, () => new Map());
      return getOrCreate(byFormat, format, () => activeRules(REGISTRY, format, this, hint));
    },
    modelNameFor(transcript) {
      const { model = transcript.model, models } = this;
      return (model !== undefined && models?.[model]?.like) || model;
    },
    modelFor(transcript) {
      return modelNamed(this.modelNameFor(transcript));
    },
    counterFor(transcript) {
      return createCounter({ model: this.modelFor(transcript), tokenizer: this.tokenizer, memo: this.memo });
    },
    policyFor: ({ preset }) =>
      getOrCreate(policies, preset, () => {
        const own = withReadOnly(options.policy, options.readOnly);
        return compilePolicy(preset ? { ...own, presets: [preset, ...(own.presets ?? [])] } : own);
      }),
  };
}

/** Returns the options of a context as plain data, which can be sent to another thread. */
export function optionsOf(context: Context): Checked<RepairOptions> {
  return Object.fromEntries(Object.entries(context).filter(([, value]) => typeof value !== 'function'));
}
