/** `npm run docs`: writes the files that are made from the code. A test fails while they are out of step. */
import { writeFileSync } from 'node:fs';
import { configSchema } from './config-schema.js';
import { ruleReference } from './rule-reference.js';

writeFileSync('convopack.schema.json', `${JSON.stringify(configSchema(), null, 2)}\n`);
writeFileSync('docs/rules.md', await ruleReference());
