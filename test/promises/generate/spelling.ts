/** JSON as no serialiser would write it again, so that a value which was parsed and printed anew is told at once. */

/** A field that no format knows. Its key order, its numbers and its escapes would all be lost. */
export const oddField = (number) =>
  `"x_${number}" : {"b":1.0, "2":12345678901234567890,"1":[ 1e3,-0 ],"s":"\\u00e9\\/"}`;

const string = (text) => JSON.stringify(text).replaceAll('SECRET', '\\u0053ECRET');

/** Every object that has a role or a type gets a field of its own, numbered by `next`. */
export function oddly(value, next) {
  if (typeof value === 'string') return string(value);
  if (Array.isArray(value)) return `[ ${value.map((child) => oddly(child, next)).join(' ,')} ]`;
  if (typeof value !== 'object' || value === null) return JSON.stringify(value);
  const fields = Object.entries(value)
    .filter(([, child]) => child !== undefined)
    .map(([key, child]) => `"${key}" :\t${oddly(child, next)}`);
  const isMessageOrBlock = 'role' in value || 'type' in value || 'from' in value;
  return `{ ${[...fields, ...(isMessageOrBlock ? [oddField(next())] : [])].join(' ,')} }`;
}

/** The text of each object in a line of JSON, under its compact spelling. */
export function objectsIn(line) {
  const objects = new Map();
  const starts = [];
  for (const { 0: token, index } of line.matchAll(/"(?:[^"\\]|\\.)*"|[{}]/g)) {
    if (token === '{') starts.push(index);
    if (token !== '}') continue;
    const text = line.slice(starts.pop(), index + 1);
    if (text.includes('"x_')) objects.set(JSON.stringify(JSON.parse(text)), text);
  }
  return objects;
}
