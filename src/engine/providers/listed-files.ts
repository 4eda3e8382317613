// A table whose rows are in the files at a path. Each statement lists them anew.

import type { TableDefinition } from '../../catalog/definitions.js';
import { fileOptionsOf, labelOf } from '../../catalog/definitions.js';
import { mapOverlapping } from '../../core/map-overlapping.js';
import { dataFiles } from '../../sources/data-files.js';
import { locationOf, withoutAccess } from '../../sources/file-system.js';
import { loadFileTable } from '../../sources/file-table.js';
import type { Surveyor } from '../../sources/format.js';
import { readingOptions } from '../../sources/like-spark.js';
import { inHivePartitions } from './partition-locations.js';
import { type ProviderScope, type TableProvider, zoneOf } from './provider.js';
import { markRefreshed } from './refreshed-paths.js';

export function listedFilesProvider(table: TableDefinition, scope: ProviderScope): TableProvider {
  const { engine, settings } = scope;
  const { format, columns, partitionedBy } = table;
  const onWorker: Surveyor = (survey) =>
    engine.runtime.workers.run(engine, { kind: 'survey', survey }, () => undefined);

  async function snapshot() {
    const paths = [table.options.path, ...(table.morePaths ?? [])];
    const places = paths.map((path) => locationOf(path, table.options, settings));
    const found = await mapOverlapping(places, (place) => scope.list(place));
    const listed = await inHivePartitions(found.flat(), table, scope);
    const options = readingOptions(format, withoutAccess(fileOptionsOf(table)), listed);
    const files = await dataFiles(listed, format, options, zoneOf(scope));
    const location = places
      .map(({ path, access }) => [path, access?.['fs.s3a.endpoint']].filter(Boolean).join(' at '))
      .join(', ');
    const spec = { label: labelOf(table), location, format, options, columns, partitionedBy };
    return loadFileTable(spec, files, zoneOf(scope), onWorker);
  }

  async function refresh() {
    // A table whose files are gone has none to refresh.
    const current = await snapshot().catch(() => undefined);
    if (current) markRefreshed(current, engine.catalog);
  }

  return { snapshot, refresh };
}
