/** Turns the option table into commander's flags. */

import { type Command, InvalidArgumentError, Option } from 'commander';
import { OPTIONS, type OptionSpec, readValue } from '../context.js';
import { ConvopackError } from '../util/errors.js';
import { boolean } from '../util/value-types.js';
import { flowCommand } from './flow.js';
import { columnsOf } from './terminal.js';

/** Gives a command the flags that the table lists for its name. */
export function addFlags(command: Command): void {
  const name = command.name();
  for (const spec of OPTIONS) {
    if (spec.flag === undefined || !spec.commands.includes(name)) continue;
    const heading = `${spec.heading ?? 'Options'}:`;
    const option = new Option(spec.flag, spec.help)
      .helpGroup(heading)
      .conflicts([...(spec.conflicts ?? [])])
      .hideHelp(spec.hiddenIn?.includes(name) ?? false);
    if (spec.type.choices) option.choices(spec.type.choices);
    else if (spec.type !== boolean) option.argParser((text, previous) => parseFlag(spec, text, previous));
    command.addOption(option);
    // A switch that a config file can turn on has a `--no-` form, with which the command line overrules the file.
    if (spec.type === boolean && spec.config !== false && !option.negate) {
      command.addOption(
        new Option(`--no-${option.name()}`, spec.negatedHelp).hideHelp(!spec.negatedHelp).helpGroup(heading),
      );
    }
  }
}

function parseFlag({ type }: OptionSpec, text: string, previous: unknown): unknown {
  try {
    const value = readValue(type, type.fromText ? type.fromText(text) : text, 'It');
    return type.isList ? [previous ?? [], value].flat() : value;
  } catch (error) {
    throw error instanceof ConvopackError ? new InvalidArgumentError(error.message) : error;
  }
}

/** Lets a command read logs. */
export function withInputs(command: Command): Command {
  return command.argument(
    '[inputs...]',
    "files, folders, globs, a session's id or latest, or - for standard input, which is the default",
  );
}

export function withExamples(command: Command, ...examples: string[]): Command {
  const rows = (): string[] =>
    examples.flatMap((example) => flowCommand(example, columnsOf(1) ?? Number.POSITIVE_INFINITY));
  return command.addHelpText('after', () => `\nExamples:\n${rows().join('\n')}`);
}
