// REFRESH TABLE gives files new versions, for the changes that their stamps cannot show, such as a write through mmap.
import { dirname, sep } from 'node:path';
import type { Catalog } from '../../catalog/catalog.js';
import type { TableSnapshot } from '../../logical/table.js';
import type { ListedFile } from '../../sources/list-files.js';
import { isRemote } from '../../sources/paths.js';

const isWithin = (path: string, folder: string) => path === folder || path.startsWith(folder + sep);

/** The deepest path that is, or holds, each of these. */
function commonPathOf(paths: readonly string[]): string {
  let common = paths[0];
  for (const path of paths) while (!isWithin(path, common) && dirname(common) !== common) common = dirname(common);
  return common;
}

/** Takes the files of one table. The store remembers it, so that blocks from before are not found after a restart. */
export function markRefreshed({ splits }: TableSnapshot, catalog: Catalog): void {
  // An ETag shows every change.
  const stamped = splits.filter(({ file }) => !isRemote(file.path));
  if (stamped.length > 0) catalog.markRefreshed(commonPathOf(stamped.map(({ file }) => file.path)));
}

/** Gives what tells of all refreshes of a path and of the folders above it. It is empty if there were none. */
export function refreshIdsOf({ refreshIds }: Catalog): (path: string) => string {
  const idsByFolder = new Map<string, string>();
  const idsAt = (path: string): string => {
    const folder = dirname(path);
    if (!idsByFolder.has(folder)) idsByFolder.set(folder, folder === path ? '' : idsAt(folder));
    return idsByFolder.get(folder)! + (refreshIds.get(path) ?? '');
  };
  return idsAt;
}

export function withRefreshIds(files: ListedFile[], catalog: Catalog): ListedFile[] {
  if (catalog.refreshIds.size === 0) return files;
  const idsAt = refreshIdsOf(catalog);
  return files.map((listed) => {
    const refreshId = idsAt(listed.file.path);
    return refreshId ? { ...listed, file: { ...listed.file, refreshId } } : listed;
  });
}
