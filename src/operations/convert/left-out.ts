/** Finds the messages that a record holds beside its history, since only the history is converted. */

import { isMessage } from '../../detect/detect.js';
import { isContainer, isObject, valueAt } from '../../json/value.js';
import type { HistoryLocation } from '../../model/format.js';
import { label } from '../../model/notes.js';

/** A response's message lies three levels down, as in `choices[0].message`. */
const DEPTH = 3;

function holdsMessage(value: unknown, depth: number): boolean {
  if (isMessage(value)) return true;
  return depth > 0 && isContainer(value) && Object.values(value).some((child) => holdsMessage(child, depth - 1));
}

/**
 * Warns of messages in the wrapper around a body, such as a logged response or the answers of preference data. The
 * body's own fields are listed as edits, and a format that finds its history itself reads the whole record.
 */
export function leftOutWarnings(record: unknown, { path, format }: HistoryLocation): string[] {
  const keys = (format ? [] : path).flatMap((own, depth) => {
    const wrapper = valueAt(record, path.slice(0, depth));
    return isObject(wrapper)
      ? Object.keys(wrapper).filter((key) => key !== own && holdsMessage(wrapper[key], DEPTH))
      : [];
  });
  if (keys.length === 0) return [];
  return [`only the history was converted: the messages under ${keys.map(label).join(', ')} were left out`];
}
