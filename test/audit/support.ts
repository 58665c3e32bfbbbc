/** A finding as `rule id`, with a `?` if it is a warning. */
export const brief = ({ findings }) =>
  findings
    .map(({ rule, callId, tool, severity }) =>
      `${rule} ${callId ?? tool ?? ''}${severity === 'warning' ? '?' : ''}`.trim(),
    )
    .sort();

/** A copy of a value, with a change made to its JSON. */
export function retyped(value, from, to) {
  const text = JSON.stringify(value);
  const changed = text.replace(from, to);
  if (changed === text) throw new Error(`nothing matches ${from}`);
  return JSON.parse(changed);
}
