// Runs the module named second, and appends all that reaches its standard input to the file named first.
import { appendFileSync } from 'node:fs';
import { pathToFileURL } from 'node:url';

const [file] = process.argv.splice(1, 2).slice(1);
const { push } = process.stdin;
process.stdin.push = (chunk) => {
  if (chunk) appendFileSync(file, chunk);
  return push.call(process.stdin, chunk);
};
await import(pathToFileURL(process.argv[1]));
