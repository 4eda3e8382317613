// The files of an external table whose partitions are as Hive has them: only what lies in one belongs to the table, and
// ADD PARTITION may give one any folder.

import type { TableDefinition } from '../../catalog/definitions.js';
import { SqlError } from '../../core/errors.js';
import { mapOverlapping } from '../../core/map-overlapping.js';
import { findNamed } from '../../core/names.js';
import { timeZone } from '../../core/time-zone.js';
import { field, STRING } from '../../core/types.js';
import { locationOf } from '../../sources/file-system.js';
import type { ListedFile } from '../../sources/list-files.js';
import { canonicalFolders } from '../../sources/partitions.js';
import type { ProviderScope } from './provider.js';
import { zoneOf } from './provider.js';

const isAbsent = (error: unknown) => error instanceof SqlError && error.condition === 'PATH_NOT_FOUND';

async function filesOf(partition: string, path: string, table: TableDefinition, scope: ProviderScope) {
  const place = locationOf(path, table.options, scope.settings);
  const listed = await scope.list(place).catch((error) => (isAbsent(error) ? [] : Promise.reject(error)));
  return listed.map(
    (one): ListedFile => ({
      ...one,
      // A file gives other rows in another partition, so caches must not take it for the same.
      file: { ...one.file, refreshId: `${one.file.refreshId ?? ''}${partition}` },
      folders: partition.split('/'),
    }),
  );
}

/** Takes the files under the table's own location. */
export async function inHivePartitions(
  listed: ListedFile[],
  table: TableDefinition,
  scope: ProviderScope,
): Promise<ListedFile[]> {
  const { format, partitionedBy, partitionLocations } = table;
  if (!partitionedBy || !(format === 'hive' || partitionLocations)) return listed;
  const columns = partitionedBy.map((name) => findNamed(table.columns ?? [], name) ?? field(name, STRING));
  const zone = timeZone(table.options.timezone ?? zoneOf(scope)());
  const located = Object.entries(partitionLocations ?? {});
  const elsewhere = await mapOverlapping(located, ([partition, path]) => filesOf(partition, path, table, scope));
  const takenPaths = new Set(elsewhere.flat().map(({ file }) => file.path));
  const own = listed.filter((one) => {
    if (takenPaths.has(one.file.path)) return false;
    const folders = canonicalFolders(one, columns, zone);
    return folders.length === columns.length && partitionLocations?.[folders.join('/')] === undefined;
  });
  return own.concat(elsewhere.flat());
}
