// Finds the folder of each row of a partitioned write.
import { readerOf } from '../../columnar/values.js';
import type { Batch } from '../../columnar/vector.js';
import { timeZone } from '../../core/time-zone.js';
import type { Value } from '../../core/values.js';
import { isLikeSpark } from '../like-spark.js';
import { partitionFolder } from '../partitions.js';
import type { FileLayout } from './encoding-jobs.js';

const ROWS_PER_PAUSE = 256;

/** A folder, with those below it by the value of the next partition column. Finding a value is quicker than spelling it. */
type Folder = Readonly<{ path: string; below: Map<Value, Folder> }> & { rows?: number[] };

/** The paths have `/` between their names, and come in the order of their first rows. */
export async function rowsByFolder(
  { rowCount, columns }: Batch,
  { schema, partitionColumnCount, options, namesInstants }: FileLayout,
  pause: () => Promise<void>,
): Promise<Map<string, Int32Array>> {
  const zone = namesInstants ? undefined : timeZone(options.timezone ?? 'UTC');
  const fields = schema.slice(-partitionColumnCount);
  const readers = columns.slice(-partitionColumnCount).map((vector, i) => readerOf(vector, fields[i].type));
  // Spark keeps no empty string in the name of a folder.
  const emptyString = isLikeSpark(options) ? null : '';
  const root: Folder = { path: '', below: new Map() };
  const rowsByPath = new Map<string, number[]>();
  for (let row = 0; row < rowCount; row++) {
    let folder = root;
    for (let i = 0; i < readers.length; i++) {
      const value = readers[i](row);
      // A Map takes both zeros for one key.
      const key = Object.is(value, -0) ? '-0' : value;
      let next = folder.below.get(key);
      if (!next) {
        next = {
          path: `${folder.path}${i > 0 ? '/' : ''}${partitionFolder(fields[i], value === '' ? emptyString : value, zone)}`,
          below: new Map(),
        };
        folder.below.set(key, next);
      }
      folder = next;
    }
    // Two values may be spelled alike.
    folder.rows ??= rowsByPath.get(folder.path) ?? [];
    if (folder.rows.push(row) === 1) rowsByPath.set(folder.path, folder.rows);
    if (row % ROWS_PER_PAUSE === 0) await pause();
  }
  return new Map([...rowsByPath].map(([path, rows]) => [path, new Int32Array(rows)]));
}
