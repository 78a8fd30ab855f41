import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';

function findRoot(folder: string): string {
  if (existsSync(join(folder, 'tsconfig.build.json'))) return folder;
  if (dirname(folder) === folder) throw new Error(`${__dirname} is not inside a checkout of Granary.`);
  return findRoot(dirname(folder));
}

/** The checkout. It is searched for, since the tools run from source and from build folders of different depths. */
export const ROOT = findRoot(__dirname);
