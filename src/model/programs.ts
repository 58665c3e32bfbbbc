/** Programs whose files convopack can tell but has no adapter for, so that a message can name them. */
import { asArray, asObject, asString, isObject, type JsonObject } from '../json/value.js';

export interface Program {
  /** Completes "this looks like …". */
  file: string;
  /** Its files are in a format that convopack reads, unless they hold calls in the program's own way. */
  isPartlyRead?: boolean;
  /** One record is the whole of what it wrote, and any history within that is only a fragment. */
  isDocument?: boolean;
  wrote(record: JsonObject): boolean;
}

const blocksOf = (message: unknown): JsonObject[] => asArray(asObject(message).content).map(asObject);

const PROGRAMS: readonly Program[] = [
  {
    file: 'a session of Kimi Code',
    wrote: ({ type }) => type === 'context.append_message' || type === 'context.append_loop_event',
  },
  {
    file: 'a session of Qwen Code',
    wrote: ({ uuid, parentUuid, message }) =>
      typeof uuid === 'string' && parentUuid !== undefined && Array.isArray(asObject(message).parts),
  },
  {
    file: 'a transcript of Cursor',
    wrote: (record) =>
      typeof record.role === 'string' &&
      !('content' in record) &&
      blocksOf(record.message).length > 0 &&
      !('role' in asObject(record.message)),
  },
  {
    file: 'a task of Cline',
    isPartlyRead: true,
    wrote: (record) =>
      (typeof record.ts === 'number' && (record.type === 'say' || record.type === 'ask')) ||
      blocksOf(record).some(({ text }) =>
        /^(<task>|<environment_details>|\[\w+( for .*)?\] Result:)/.test(asString(text) ?? ''),
      ),
  },
  {
    file: 'a session of Goose',
    isPartlyRead: true,
    wrote: (record) =>
      ('working_dir' in record && 'message_count' in record) ||
      blocksOf(record).some(({ type }) => type === 'toolRequest' || type === 'toolResponse'),
  },
  {
    file: 'a trace from Langfuse',
    isDocument: true,
    wrote: ({ observations }) => 'traceId' in asObject(asArray(observations)[0]),
  },
  {
    file: "ChatGPT's export",
    isDocument: true,
    wrote: ({ mapping }) => isObject(mapping) && 'children' in asObject(Object.values(mapping)[0]),
  },
  {
    file: 'a HAR recording of HTTP traffic',
    isDocument: true,
    wrote: ({ log }) => Array.isArray(asObject(log).entries) && isObject(asObject(log).creator),
  },
];

/** How many records are looked at. A program shows itself in the first few. */
const SAMPLE = 50;

/** Returns the program that wrote these records. A record that is a list stands for its entries. */
export function programOf(records: readonly unknown[]): Program | undefined {
  const sample = records
    .slice(0, SAMPLE)
    .flatMap((record) => (Array.isArray(record) ? record.slice(0, SAMPLE) : [record]))
    .filter(isObject);
  return PROGRAMS.find(({ wrote }) => sample.some(wrote));
}

export const isUnreadDocument = (record: JsonObject): boolean =>
  PROGRAMS.some(({ isDocument, wrote }) => isDocument && wrote(record));

export const unreadProgram = ({ file }: Program): string =>
  `this looks like ${file}, which convopack has no reader for`;
