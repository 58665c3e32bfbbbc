/** Names a file for each text that packing removes, so that an agent can read it again. The caller writes the files. */

import { textOf } from '../../json/text.js';
import { type Edit, isPart } from '../../model/edits.js';
import { contentText, isBlank, label } from '../../model/notes.js';
import type { Part, Result } from '../../model/transcript.js';
import { hashText } from '../../policy/hash.js';
import { getOrCreate } from '../../util/collections.js';
import { longArgumentsOf } from './clear.js';
import { startOf } from './cut.js';
import { type Evicted, toolOf } from './recap.js';

const PREVIEW_LENGTH = 80;
const INDEX_HEADING =
  'convopack index, version 1: what was removed, oldest first. Each line names a file that holds one text.';

export class Offload {
  private readonly paths = new Map<string, string>();
  private readonly indexes = new Map<string, string>();

  /** `prefix` is the folder's path with its last separator. A file's name comes from its content alone. */
  constructor(private readonly prefix: string) {}

  pathOf(text: string): string {
    return getOrCreate(this.paths, text, () => `${this.prefix}${hashText(text)}.txt`);
  }

  pathOfResult(result: Result): string {
    return this.pathOf(wholeTextOf(result));
  }

  /** Returns the path of a list of all that is removed. `folded` are the parts that collapsing had taken out before. */
  index({ earlier, units, isEvicted }: Evicted, folded: readonly Part[]): string {
    const lines = (part: Part, tool?: string): string[] =>
      textsOf(part).map((text) => `${this.pathOf(text)}  ${captionOf(part, tool)}: ${previewOf(text)}`);
    const evicted = units.flatMap((unit) =>
      unit.parts.filter(isEvicted).flatMap((part) => lines(part, toolOf(unit, part))),
    );
    const text = [INDEX_HEADING, ...[...earlier, ...folded].flatMap((part) => lines(part)), ...evicted, ''].join('\n');
    const path = this.pathOf(text);
    this.indexes.set(path, text);
    return path;
  }

  /** Returns the files for a packing that was accepted, by path: what its edits removed, and the list that it names. */
  filesFor(edits: readonly Edit[]): { files: Map<string, string>; isListed: boolean } {
    const files = new Map(
      edits
        .flatMap(removedBy)
        .flatMap(textsOf)
        .map((text) => [this.pathOf(text), text]),
    );
    const inserted = edits.flatMap((edit) => (edit.op === 'insert-message' ? edit.content : [])).join('\n');
    const named = [...this.indexes].filter(([path]) => inserted.includes(path));
    return { files: new Map([...files, ...named]), isListed: named.length > 0 };
  }
}

/** Returns the parts that an edit takes out or changes. */
export function removedBy({ op, target }: Edit): Part[] {
  if (!target || !(op === 'drop' || op === 'replace' || op === 'set')) return [];
  return isPart(target) ? [target] : op === 'drop' ? target.parts : [];
}

/** Returns a part as plain text. Long arguments also come by themselves, since their JSON has them escaped. */
function textsOf(part: Part): string[] {
  const texts = part.kind === 'call' ? [textOf(part.input), ...longArgumentsOf(part)] : [wholeTextOf(part)];
  return [...new Set(texts)].filter((text) => text !== '');
}

/** Returns a part's text. A block that is not text is given as its JSON. */
function wholeTextOf(part: Exclude<Part, { kind: 'call' }>): string {
  if (part.kind === 'result') return part.content.map(contentText).join('\n');
  return part.kind === 'reasoning' ? part.text : contentText(part);
}

function captionOf(part: Part, tool: string | undefined): string {
  if (part.kind !== 'call' && part.kind !== 'result') return `${part.message.role} ${part.kind}`;
  const names = [tool ?? part.name, part.id].flatMap((name) => (name && !isBlank(name) ? label(name) : []));
  return [part.kind === 'call' ? 'arguments of' : 'result of', ...names].join(' ');
}

const previewOf = (text: string): string => startOf(text, PREVIEW_LENGTH).replace(/[\s\p{Cc}]+/gu, ' ');
