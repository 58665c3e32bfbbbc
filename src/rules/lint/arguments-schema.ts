import { parse } from '../../json/text.js';
import { isPresent } from '../../json/value.js';
import { defineRule } from '../../model/rule.js';
import type { Call, ToolDefinition } from '../../model/transcript.js';
import { ConvopackError } from '../../util/errors.js';
import { calling, chatCall, declaring, tool, user } from '../examples.js';
import { named } from '../fixes.js';

/** Says which keywords a value breaks, and where, or why the schema cannot be used. Neither quotes the value. */
export type SchemaCheck = (schema: unknown, value: unknown) => { breaches: string[] } | { unusable: string };

let checkSchema: SchemaCheck = () => {
  throw new ConvopackError(
    'arguments-schema needs a JSON Schema validator, which was left out of this bundle: call includeSchemaCheck() from convopack first',
  );
};

/** The validator is large, so it is handed in by those who need it. */
export function provideSchemaCheck(check: SchemaCheck): void {
  checkSchema = check;
}

/** How many breaches one finding names. */
const NAMED = 3;

/** The arguments as a value, or `undefined` if they are text that is not JSON. No arguments at all are an empty object. */
function argumentsIn({ input }: Call): unknown {
  if (!isPresent(input) || input === '') return {};
  return typeof input === 'string' ? parse(input) : input;
}

export const argumentsSchema = defineRule({
  name: 'arguments-schema',
  severity: { default: 'warning' },
  lint: true,
  summary:
    "A call's arguments break the JSON Schema of its tool, or that schema cannot be used. The finding gives the pointer and the keyword.",
  example: {
    broken: declaring([user(), calling(chatCall('t1', 'tide', '{"port":29}')), tool('t1')]),
    mended: declaring([user(), calling(chatCall('t1')), tool('t1')]),
    options: { lint: true },
  },
  check({ transcript, pairing, options }, report) {
    if (transcript.tools.length === 0) return;
    const definitions = options.rulesFor(transcript.format).definitionsIn(transcript);
    const unusable = new Set<ToolDefinition>();

    function faultOf(call: Call, value: unknown, definition: ToolDefinition) {
      if (!isPresent(definition.parameters) || unusable.has(definition)) return undefined;
      const outcome = value === undefined ? { breaches: ['are not JSON'] } : checkSchema(definition.parameters, value);
      if ('unusable' in outcome) {
        unusable.add(definition);
        const message = `the schema of ${call.name} cannot be used, so its calls were not checked: ${outcome.unusable}`;
        return { field: definition.path, tool: call.name, message };
      }
      const { breaches } = outcome;
      if (breaches.length === 0) return undefined;
      const more = breaches.length > NAMED ? `, and ${breaches.length - NAMED} more` : '';
      const what =
        value === undefined ? breaches[0] : `break its schema: ${breaches.slice(0, NAMED).join(', ')}${more}`;
      return { at: call, message: `the arguments of ${named(call)} ${what}` };
    }

    for (const { call } of pairing.exchanges) {
      if (call.server || call.freeform) continue;
      // Two namespaces may each have a tool of one name, and the call need suit only one.
      const candidates = definitions.filter(({ name }) => name === call.name);
      const value = argumentsIn(call);
      const faults = candidates.map((definition) => faultOf(call, value, definition));
      if (faults[0] && faults.every(isPresent)) report(faults[0]);
    }
  },
});
