// A chunk's statistics, as far as they can be trusted for skipping.
import { isUtf8 } from 'node:buffer';
import type { ColumnStatistics } from '../../columnar/statistics.js';
import { readerOf } from '../../columnar/values.js';
import { textVector } from '../../columnar/vector.js';
import { type DataType, isDatetime, isFloating, sameType } from '../../core/types.js';
import { comparatorOf, type Value } from '../../core/values.js';
import { decodePlain } from './encodings.js';
import type { ChunkStatistics, Element, RowGroup } from './footer.js';
import { interpret } from './leaf-types.js';
import type { StoredColumn } from './schema.js';

export const ALL_NULL: ColumnStatistics = { bounds: [null, null], mayHaveNull: true };

function boundOf(bytes: Uint8Array, element: Element, type: DataType): Value {
  const stored = element.physical!.endsWith('BYTE_ARRAY')
    ? textVector(Int32Array.of(0, bytes.length), bytes)
    : decodePlain(bytes, 1, element);
  return readerOf(interpret(stored, element), type)(0);
}

function boundsOf({ min, max }: ChunkStatistics, element: Element, type: DataType): ColumnStatistics['bounds'] {
  // The format gives the first two no order.
  if (!min || !max || element.physical === 'INT96' || type.kind === 'calendarInterval' || type.kind === 'void')
    return undefined;
  // Leaving the Julian calendar does not keep the order of all days.
  if (element.isJulian && isDatetime(type)) return undefined;
  // A bound may have been cut within a character.
  if (type.kind === 'string' && !(isUtf8(min) && isUtf8(max))) return undefined;
  const [low, high] = [boundOf(min, element, type), boundOf(max, element, type)];
  if (Number.isNaN(low) || comparatorOf(type)(low, high) > 0) return undefined;
  // Writers leave NaN out of the bounds, and to Spark it is the greatest value.
  return [low, isFloating(type) ? Number.NaN : high];
}

export function statisticsOf(
  group: RowGroup,
  { shape, type }: StoredColumn,
  wanted: DataType,
): ColumnStatistics | undefined {
  if (shape.kind !== 'leaf') return undefined;
  const known = group.statistics[shape.chunkIndex];
  if (known.nullCount === BigInt(group.rowCount) && !known.min) return ALL_NULL;
  return {
    bounds: sameType(type, wanted) ? boundsOf(known, shape.element, type) : undefined,
    mayHaveNull: shape.definedAt > 0 && known.nullCount !== 0n,
    distinctCount: known.distinctCount ? Number(known.distinctCount) : undefined,
  };
}
