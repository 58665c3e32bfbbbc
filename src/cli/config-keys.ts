/** Which flags a config file may set. The check of a file and its JSON Schema both come from here. */
import type { Command, Option } from 'commander';

export const CONFIG_VERSION = 1;

/** A config file may come with a checkout, so it neither picks what is written or run nor changes what a run is for. */
const COMMAND_LINE_ONLY = new Set([
  ...['write', 'updateBaseline', 'summarize', 'interactive', 'dryRun', 'diff'],
  ...['rule', 'format', 'each', 'around', 'faults', 'full'],
]);
const NAMES_A_PLACE = /[<[](file|folder|dir|command)/;

/** It is only read, and `--update-baseline` replaces nothing but a baseline. */
export const BASELINE = 'baseline';

export function isConfigurable(option: Option): boolean {
  const key = option.attributeName();
  return key === BASELINE || !(COMMAND_LINE_ONLY.has(key) || NAMES_A_PLACE.test(option.flags));
}

/** A budget for packing is not meant to fail validation, so `validate` takes one from its own section alone. */
export const takesSharedValue = (command: Command, option: Option): boolean =>
  command.name() !== 'validate' || option.attributeName() !== 'budget';

/** The options of the top level of a file. */
export function sharedOptions(program: Command): Option[] {
  return program.commands.flatMap((command) => command.options.filter((option) => takesSharedValue(command, option)));
}
