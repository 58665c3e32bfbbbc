import type { JsonObject } from '../../json/value.js';
import { calling, chatCall, tool, user } from '../examples.js';
import type { Rule } from '../rule.js';

const round = (id: string): JsonObject[] => [calling(chatCall(id)), tool(id)];

export const toolLoop: Rule = {
  name: 'tool-loop',
  summary: 'The agent makes the same calls again and again, with the same results.',
  example: { broken: [user(), ...round('t1'), ...round('t2'), ...round('t3')], mended: [user(), ...round('t1')] },
};
