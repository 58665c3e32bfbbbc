/** Ids for new records. Each follows from a seed, so that the same repair writes the same bytes. */

export function hexFrom(seed: string, length: number): string {
  let hash = 0x811c9dc5;
  let hex = '';
  while (hex.length < length) {
    for (const character of `${hex.length} ${seed}`) hash = Math.imul(hash ^ character.charCodeAt(0), 0x01000193);
    hex += (hash >>> 0).toString(16).padStart(8, '0');
  }
  return hex.slice(0, length);
}

export function uuidFrom(seed: string): string {
  return hexFrom(seed, 30).replace(/^(.{8})(.{4})(.{3})(.{3})/, '$1-$2-4$3-8$4-');
}
