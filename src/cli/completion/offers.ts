/** Works out what can stand at the cursor, from the commands and flags that the program has. */
import type { Argument, Command, Option } from 'commander';
import { OPTIONS } from '../../context.js';
import { RULES } from '../../registry.js';

interface Offer {
  word: string;
  description?: string;
}

/** What only the shell can list. */
type Listing = 'files' | 'folders' | 'programs';

interface Offers {
  words?: Offer[];
  /** Offered if none of the words fits what is typed. */
  otherwise?: Listing;
}

/** What a value is, by the name that `--help` gives it. */
const LISTINGS: Record<string, Listing> = {
  file: 'files',
  inputs: 'files',
  'name|path': 'files',
  folder: 'folders',
  folders: 'folders',
  command: 'programs',
};

const plain = (words: readonly string[] = []): Offer[] => words.map((word) => ({ word }));

const after = (start: string, offers: Offer[] = []): Offer[] =>
  offers.map((offer) => ({ ...offer, word: start + offer.word }));

const rules = (ending = ''): Offer[] =>
  RULES.map(({ name, summary }) => ({ word: name + ending, description: summary }));

const commandsOf = (program: Command): Offer[] =>
  program
    .createHelp()
    .visibleCommands(program)
    .map((command) => ({ word: command.name(), description: command.description() }));

function flagsOf(command: Command, typed: string): Offer[] {
  return command
    .createHelp()
    .visibleOptions(command)
    .flatMap(({ long, short, description }) =>
      [long, typed === short ? short : undefined].flatMap((word) => (word ? { word, description } : [])),
    );
}

function valuesOfFlag(command: Command, { flags, argChoices }: Option, typed: string): Offers {
  const spec = OPTIONS.find(({ flag, commands }) => flag === flags && commands.includes(command.name()));
  const placeholder = /<(.+)>/.exec(flags)?.[1] ?? '';
  const earlierItems = spec?.type.isList ? typed.slice(0, typed.lastIndexOf(',') + 1) : '';
  const words = plain(argChoices ?? spec?.suggests);
  if (placeholder !== 'name=level') return { words: after(earlierItems, words), otherwise: LISTINGS[placeholder] };
  const upToLevel = /^.*=(?=[^,]*$)/.exec(typed)?.[0];
  return { words: upToLevel ? after(upToLevel, words) : after(earlierItems, rules('=')) };
}

function valuesOfArgument(argument: Argument, isFirst: boolean): Offers {
  if (argument.name() === 'rule-or-error') return { words: isFirst ? rules() : [] };
  const listing = LISTINGS[argument.name()];
  return { words: plain(argument.argChoices), otherwise: listing === 'programs' && !isFirst ? 'files' : listing };
}

function offersIn(command: Command, earlier: readonly string[], typed: string): Offers {
  const takingValue = (flag?: string): Option | undefined =>
    command.options.find(({ long, short, required }) => required && flag && (flag === long || flag === short));
  let awaited: Option | undefined;
  let flagsEnded = false;
  let operands = 0;
  for (const word of earlier) {
    if (awaited) awaited = undefined;
    else if (flagsEnded || !/^-./.test(word)) operands++;
    else if (word === '--') flagsEnded = true;
    else awaited = takingValue(word);
  }
  if (awaited) return valuesOfFlag(command, awaited, typed);
  if (!flagsEnded && typed.startsWith('-')) {
    const [, flag, value = ''] = /^(--[^=]+)=(.*)/.exec(typed) ?? [];
    const option = takingValue(flag);
    if (!option) return { words: flagsOf(command, typed) };
    const { words, otherwise } = valuesOfFlag(command, option, value);
    return { words: after(`${flag}=`, words), otherwise };
  }
  const argument = command.registeredArguments.find(({ variadic }, place) => variadic || place === operands);
  return argument ? valuesOfArgument(argument, operands === 0) : {};
}

function offersFor(program: Command, [name, ...rest]: readonly string[], typed: string): Offers {
  if (name === undefined) return { words: typed.startsWith('-') ? flagsOf(program, typed) : commandsOf(program) };
  if (name === 'help') return { words: rest.length === 0 ? commandsOf(program) : [] };
  const command = program.commands.find((each) => each.name() === name);
  return command ? offersIn(command, rest, typed) : {};
}

/** Returns what `QUERY` prints. The last word is the one at the cursor, and may be empty. */
export function answerTo(words: readonly string[], program: Command): string {
  const typed = words.at(-1) ?? '';
  const offers = offersFor(program, words.slice(0, -1), typed);
  const fitting = offers.words?.filter(({ word }) => word.startsWith(typed)) ?? [];
  const kind = fitting.length > 0 ? 'words' : (offers.otherwise ?? 'words');
  return `${[kind, ...fitting.map(({ word, description = '' }) => `${word}\t${description}`)].join('\n')}\n`;
}
