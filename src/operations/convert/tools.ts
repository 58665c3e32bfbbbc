/** Tool definitions, and the names by which the output knows each tool. */

import { definitionsIn, isFreeform } from '../../formats/kit/tools.js';
import { stringify } from '../../json/text.js';
import { findField } from '../../json/value.js';
import type { Tool } from '../../model/request.js';
import type { Revision } from '../../model/revision.js';
import type { TargetName } from '../../model/target.js';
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
      if (stringify(earlier.parameters) !== stringify(schema)) log.addField('drop', 'tool-schema', path, { tool });
      continue;
    }
    if (altered) log.addField('replace', 'tool-schema', path, { tool });
    // A strict tool must meet its own provider's limits on schemas, so the setting does not cross.
    const strict = definition.strict && findField(definition.raw, 2, (_, key) => key === 'strict');
    if (strict) log.addField('delete', 'foreign-field', [...path, ...strict], { tool });
    if (name !== tool) log.addField('rename', 'invalid-tool-name', path, { tool });
    tools.set(name, { name, ...(description && { description }), parameters: schema });
  }
  return [...tools.values()];
}
