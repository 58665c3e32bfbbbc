export const FNV_START = 0x811c9dc5;

/** Continues an FNV-1a hash over a text. It is for ids, which have to be stable and need not be secret. */
export function fnv(start: number, text: string): number {
  let hash = start;
  for (let index = 0; index < text.length; index++) hash = Math.imul(hash ^ text.charCodeAt(index), 0x01000193);
  return hash >>> 0;
}
