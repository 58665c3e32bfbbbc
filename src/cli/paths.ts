/** How reports and baselines name files, whatever folder the command ran in. */
import { isAbsolute, relative, resolve, sep } from 'node:path';

export const isStandardInput = (file: string): boolean => file === '<stdin>';

/** A file's path from a folder, with forward slashes on every system. */
export function pathFrom(folder: string, file: string): string {
  return isStandardInput(file) ? file : relative(folder, resolve(file)).replaceAll(sep, '/');
}

/** The path by which a code host knows a file: from the root of the checkout, or absolute outside it. */
export function pathInCheckout(file: string): string {
  const roots = [process.env.GITHUB_WORKSPACE || '.', '.'];
  const paths = roots.map((root) => pathFrom(root, file));
  return paths.find((path) => !path.startsWith('../') && !isAbsolute(path)) ?? resolve(file);
}
