/** Tool definitions, and the names by which the output knows each tool. */

import { holdsSomething } from '../../formats/kit/portable.js';
import { definitionsIn, isFreeform } from '../../formats/kit/tools.js';
import { stringify } from '../../json/text.js';
import { asObject, findField, isPresent, type Path } from '../../json/value.js';
import type { Tool } from '../../model/request.js';
import type { Revision } from '../../model/revision.js';
import type { TargetName } from '../../model/target.js';
import type { ToolDefinition } from '../../model/transcript.js';
import { HOSTS, hostsOf, USUAL_NAME } from '../../targets/hosts.js';
import type { ConversionLog } from './log.js';
import { parametersOf, wrapping } from './schema.js';

export type Namer = (name: string) => string;

/** A new name is cut to this length, which leaves room for a number within the usual 64 characters. */
const STEM_LENGTH = 58;

/** A name that fits stays. Another gets one that fits and that no other tool has. */
export function toolNamer(
  { transcript, pairing }: Revision,
  ofFormat: RegExp = USUAL_NAME.pattern,
  target?: TargetName,
): Namer {
  const ofHosts = target ? hostsOf(target).flatMap((host) => HOSTS[host].toolNames?.pattern ?? []) : [];
  const fits = (name: string): boolean => ofFormat.test(name) && ofHosts.every((pattern) => pattern.test(name));
  const taken = new Set(
    [...definitionsIn(transcript), ...pairing.exchanges.map(({ call }) => call)].map(({ name }) => name),
  );
  const renamed = new Map<string, string>();
  const freshName = (name: string): string => {
    const built = name.replace(/[^\w-]/g, '_');
    const stem = (/^[a-z]/i.test(built) ? built : `tool${built && '_'}${built}`).slice(0, STEM_LENGTH);
    let fresh = stem;
    for (let number = 2; taken.has(fresh); number++) fresh = `${stem}_${number}`;
    taken.add(fresh);
    renamed.set(name, fresh);
    return fresh;
  };
  return (name) => (fits(name) ? name : (renamed.get(name) ?? freshName(name)));
}

export function toolsOf({ transcript }: Revision, nameOf: Namer, log: ConversionLog): Tool[] {
  const tools = new Map<string, Tool>();
  for (const definition of definitionsIn(transcript)) {
    const { path, name: tool, description } = definition;
    if (definition.hosted) {
      log.addField('drop', 'server-tool', path, { tool });
      continue;
    }
    const name = nameOf(tool);
    const { schema, altered } = isFreeform(definition)
      ? { schema: wrapping({ type: 'string' }), altered: true }
      : parametersOf(definition.parameters);
    const earlier = tools.get(name);
    if (earlier) {
      const isRepeat =
        stringify(earlier.parameters) === stringify(schema) && earlier.description === (description || undefined);
      if (!isRepeat) log.addField('drop', 'tool-schema', path, { tool });
      continue;
    }
    if (altered) log.addField('replace', 'tool-schema', path, { tool });
    for (const field of fieldsLeftOut(definition, definition.raw))
      log.addField('delete', 'foreign-field', [...path, ...field], { tool });
    if (name !== tool) log.addField('rename', 'invalid-tool-name', path, { tool });
    tools.set(name, { name, ...(description && { description }), parameters: schema });
  }
  return [...tools.values()];
}

/** Only a tool's name, description and schema cross. They are known by their values, since each format has its own keys. */
function fieldsLeftOut(definition: ToolDefinition, holder: unknown): Path[] {
  const { name, description, parameters } = definition;
  const crosses = (value: unknown): boolean => isPresent(value) && [name, description, parameters].includes(value);
  return Object.entries(asObject(holder)).flatMap(([key, value]) => {
    if (key === 'type' || value === false || !holdsSomething(value) || crosses(value)) return [];
    return findField(value, 1, crosses) ? fieldsLeftOut(definition, value).map((path) => [key, ...path]) : [[key]];
  });
}
