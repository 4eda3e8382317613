// The files by which a write shows readers one whole version of a folder. See writing/publish.ts.
import type { FileVersion } from '../logical/table.js';
import { assertUnchanged, readRange, storeOf, unreadable } from './file-system.js';
import { type Ancestor, ancestorsOf } from './paths.js';
import { type Entry, isForbidden, type Location } from './stores/store.js';

/** A mask is a JSON list of paths, from its own folder and with `/` between names, that readers must skip. */
export const MASK_PREFIX = '_hearth-mask-';
/** Every write replaces it before removing its mask, so no write can come and go unseen between two looks. */
export const SUCCESS_FILE = '_SUCCESS';

export const isWriteMarker = (name: string) => name.startsWith(MASK_PREFIX) || name === SUCCESS_FILE;
export const isMask = ({ names }: Pick<Entry, 'names'>) => names.at(-1)?.startsWith(MASK_PREFIX) ?? false;

/** A mask or a `_SUCCESS` file outside a listing. `names` lead from its folder to the listed one. */
export type MarkerAbove = Readonly<{ file: FileVersion; isMask: boolean; names: readonly string[] }>;

/** The folders whose masks may hide files in `path`: a partition that is read alone follows the masks of its table. */
export function foldersWithMasksFor(path: string): Ancestor[] {
  return ancestorsOf(path, (name) => name.includes('='));
}

export async function markersIn(folders: readonly Ancestor[], location: Location): Promise<MarkerAbove[]> {
  const store = await storeOf(location);
  const markers: MarkerAbove[] = [];
  for (const { path, names } of folders) {
    // The reader may have no right to list what lies above its folder.
    const children = await store
      .listChildren({ ...location, path }, '_')
      .catch((error) => (isForbidden(error) ? undefined : Promise.reject(unreadable(path, error))));
    for (const { name, file } of children ?? [])
      if (file && isWriteMarker(name)) markers.push({ file, names, isMask: name !== SUCCESS_FILE });
  }
  return markers;
}

async function pathsIn(mask: FileVersion): Promise<string[]> {
  const bytes = await readRange(mask, 0, mask.byteCount).finally(() => assertUnchanged(mask));
  return JSON.parse(Buffer.from(bytes).toString());
}

/** Leaves out the masks among `entries`, and the files that those or the masks `above` hide. */
export async function unmasked(entries: readonly Entry[], above: readonly MarkerAbove[] = []): Promise<Entry[]> {
  const hidden = new Set<string>();
  for (const { file, names } of entries.filter(isMask))
    for (const path of await pathsIn(file)) hidden.add([...names.slice(0, -1), path].join('/'));
  for (const { file, names } of above.filter((marker) => marker.isMask)) {
    const prefix = names.map((name) => `${name}/`).join('');
    for (const path of await pathsIn(file)) if (path.startsWith(prefix)) hidden.add(path.slice(prefix.length));
  }
  return entries.filter((entry) => !isMask(entry) && !hidden.has(entry.names.join('/')));
}
