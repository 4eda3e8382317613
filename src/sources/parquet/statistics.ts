// A chunk's statistics, as far as they can be trusted for skipping.
import { isUtf8 } from 'node:buffer';
import type { ColumnStatistics } from '../../columnar/statistics.js';
import { UTC } from '../../core/time-zone.js';
import { type DataType, isDatetime, isFloating, sameType } from '../../core/types.js';
import type { Value } from '../../core/values.js';
import { comparatorOf } from '../../core/values.js';
import { converterOf } from '../../functions/cast/converters.js';
import { isLosslessCast } from '../../functions/cast/rules.js';
import type { ChunkStatistics, Element, RowGroup } from './footer.js';
import { valueReaderOf } from './leaf-types.js';
import type { Leaf, StoredColumn } from './schema.js';

const ALL_NULL: ColumnStatistics = { bounds: [null, null], mayHaveNull: true };

function boundsReaderOf(element: Element, type: DataType) {
  // The format defines no order for INT96 and intervals, and a VOID has no values.
  if (element.physical === 'INT96' || type.kind === 'calendarInterval' || type.kind === 'void') return undefined;
  // Leaving the Julian calendar does not keep the order of all days.
  if (element.julianZone && isDatetime(type)) return undefined;
  const read = valueReaderOf(element, type);
  const compare = comparatorOf(type);
  return ({ min, max }: ChunkStatistics): ColumnStatistics['bounds'] => {
    // A bound may have been cut within a character.
    if (!min || !max || (type.kind === 'string' && !(isUtf8(min) && isUtf8(max)))) return undefined;
    // Cutting keeps the order of text, but makes another number of a decimal.
    if (
      element.physical === 'FIXED_LEN_BYTE_ARRAY' &&
      (min.length !== element.byteLength || max.length !== element.byteLength)
    )
      return undefined;
    const low = read(min);
    const high = read(max);
    if (Number.isNaN(low) || compare(low, high) > 0) return undefined;
    // Writers leave NaN out of the bounds, and to Spark it is the greatest value.
    return [low, isFloating(type) ? Number.NaN : high];
  };
}

const hasOnlyNulls = ({ min, nullCount }: ChunkStatistics, rowCount: number) => !min && nullCount === BigInt(rowCount);

/** Whether the statistics show that a column has no value in the whole file. */
export const isAllNull = (groups: readonly RowGroup[], { shape }: StoredColumn) =>
  groups.every(
    ({ statistics, rowCount }) =>
      rowCount === 0 || (shape.kind === 'leaf' && hasOnlyNulls(statistics[shape.chunkIndex], rowCount)),
  );

/** Interprets what the file says of this many rows of a column, which are a row group or a page. */
export function statisticsReaderOf(
  leaf: Leaf,
  type: DataType,
  wanted: DataType,
): (known: ChunkStatistics, rowCount: number) => ColumnStatistics {
  const boundsOf = isLosslessCast(type, wanted) ? boundsReaderOf(leaf.element, type) : undefined;
  const widen = boundsOf && !sameType(type, wanted) ? converterOf(type, wanted, UTC) : (value: Value) => value;
  return (known, rowCount) => {
    if (hasOnlyNulls(known, rowCount)) return ALL_NULL;
    const bounds = boundsOf?.(known);
    return {
      bounds: bounds && [widen(bounds[0]), widen(bounds[1])],
      mayHaveNull: leaf.definedAt > 0 && known.nullCount !== 0n,
      distinctCount: known.distinctCount ? Number(known.distinctCount) : undefined,
    };
  };
}

/** The statistics of one column, which the file may lack, in each of the row groups. */
export function statisticsOf(
  groups: readonly RowGroup[],
  column: StoredColumn | undefined,
  wanted: DataType,
): (ColumnStatistics | undefined)[] {
  if (column?.shape.kind !== 'leaf') return groups.map(() => (column ? undefined : ALL_NULL));
  const { shape, type } = column;
  const read = statisticsReaderOf(shape, type, wanted);
  return groups.map(({ statistics, rowCount }) => read(statistics[shape.chunkIndex], rowCount));
}
