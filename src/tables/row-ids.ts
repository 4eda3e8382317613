// A managed table with two more columns, which say which row each one is. UPDATE, DELETE and MERGE read it.

import { type RowSet, rowRange } from '../core/row-set.js';
import { DOUBLE, field } from '../core/types.js';
import type { ColumnOrigin, Split, TableSnapshot } from '../logical/table.js';

/** They are DOUBLE so that their values are JavaScript numbers, and no bigints. */
export const ROW_ID_FIELDS = [field('$series', DOUBLE), field('$number', DOUBLE)];

/** Row numbers, by the id of their series. */
export type RowIds = ReadonlyMap<number, RowSet>;

/** The two columns come before the partition columns. With `only`, it has just those rows. */
export function withRowIds(table: TableSnapshot, only?: RowIds): TableSnapshot {
  const numbered = table.numbered!;
  const place = table.schema.length - table.partitionColumnCount;
  const byName = table.schema.slice(0, place).map(({ name }): ColumnOrigin => ({ kind: 'stored', name }));
  const wanted = only ?? new Map(numbered.series().map(({ id, end }) => [id, rowRange(0, end)]));
  const splits = [...wanted].flatMap(([seriesId, wantedNumbers]) =>
    numbered.splitsOf(seriesId, wantedNumbers).map(
      ({ split, numbers }): Split => ({
        ...split,
        mapping: [...(split.mapping ?? byName), { kind: 'constant', value: seriesId }, { kind: 'numbers', numbers }],
        statistics: split.statistics?.toSpliced(place, 0, undefined, undefined),
      }),
    ),
  );
  const { label, version, format, options, partitionColumnCount } = table;
  const rowCount = splits.reduce((sum, split) => sum + split.rowCount, 0);
  const statistics = { rowCount, columns: table.statistics().columns.toSpliced(place, 0, undefined, undefined) };
  return {
    label,
    identity: `${table.identity} with row ids`,
    version,
    format,
    options,
    schema: table.schema.toSpliced(place, 0, ...ROW_ID_FIELDS),
    partitionColumnCount,
    splits,
    statistics: () => statistics,
  };
}
