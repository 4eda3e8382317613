// A Parquet file's footer. It is read from the Thrift fields, since hyparquet's own reading rounds statistics.

import type { CompressionCodec, ParquetType } from 'hyparquet';
import { CompressionCodecs, ConvertedTypes, ParquetTypes } from 'hyparquet/src/constants.js';
import { viewOf } from '../../columnar/select.js';
import { pauser } from '../../core/pauses.js';
import { bufferOf } from '../../core/value-text.js';
import type { FileVersion } from '../../logical/table.js';
import { IMMUTABLE, readRange } from '../file-system.js';
import { ARROW_SCHEMA_KEY, type DurationUnit, durationUnitsOf } from './arrow-schema.js';
import { checkSeal, SEAL_BYTES } from './seal.js';
import type { Thrift } from './thrift.js';
import { parseFooter } from './thrift.js';

export const MAGIC = 'PAR1';

export type Element = Readonly<{
  name: string;
  /** Absent for a group. */
  physical?: ParquetType;
  byteLength: number;
  repetition: 'required' | 'optional' | 'repeated';
  childCount: number;
  /** The converted type's name, or one in the same style for a logical type that has none. */
  annotation?: string;
  precision: number;
  scale: number;
  fieldId?: number;
  /** Present if its days before 15 October 1582 are those of the Julian calendar: the zone in which they were counted. */
  julianZone?: string;
  /** Present if the file's Arrow schema says that the integers are durations. */
  durationUnit?: DurationUnit;
}>;

export type ByteRange = Readonly<{ offset: number; byteCount: number }>;
export type Chunk = ByteRange &
  Readonly<{
    codec: CompressionCodec;
    valueCount: number;
    uncompressedBytes: number;
    offsetIndex?: ByteRange;
    /** Absent also if its bounds cannot be trusted. */
    columnIndex?: ByteRange;
    bloomFilterOffset?: number;
    /** Hearth wrote it, so its indexes have checksums. */
    isSealed: boolean;
  }>;
export type ChunkStatistics = Readonly<{
  min?: Uint8Array;
  max?: Uint8Array;
  nullCount?: bigint;
  distinctCount?: bigint;
}>;
export type RowGroup = Readonly<{ rowCount: number; chunks: readonly Chunk[]; statistics: readonly ChunkStatistics[] }>;
export type Footer = Readonly<{
  elements: readonly Element[];
  rowGroups: readonly RowGroup[];
  metadata: ReadonlyMap<string, string>;
}>;

const TAIL_BYTES = 64 << 10;
const REPETITIONS = ['required', 'optional', 'repeated'] as const;
const PLAIN_LOGICAL_TYPES: Readonly<Record<string, string>> = {
  field_1: 'UTF8',
  field_2: 'MAP',
  field_3: 'LIST',
  field_4: 'ENUM',
  field_5: 'DECIMAL',
  field_6: 'DATE',
  field_11: 'NULL',
  field_12: 'JSON',
  field_14: 'UUID',
  field_15: 'FLOAT16',
};

const textOf = (bytes: Uint8Array | undefined) => (bytes ? bufferOf(bytes).toString() : '');
const unitOf = ({ field_2: unit }: Thrift) => (unit.field_1 ? 'MILLIS' : unit.field_2 ? 'MICROS' : 'NANOS');

function annotationOf(logical: Thrift): string | undefined {
  const { field_7: time, field_8: timestamp, field_10: integer } = logical;
  if (time) return `TIME_${unitOf(time)}`;
  if (timestamp) return `${timestamp.field_1 ? '' : 'LOCAL_'}TIMESTAMP_${unitOf(timestamp)}`;
  if (integer) return `${integer.field_2 ? 'INT' : 'UINT'}_${integer.field_1}`;
  return PLAIN_LOGICAL_TYPES[Object.keys(logical)[0]];
}

const elementOf = (element: Thrift): Element => ({
  name: textOf(element.field_4),
  physical: element.field_5 ? undefined : ParquetTypes[element.field_1],
  byteLength: element.field_2,
  repetition: REPETITIONS[element.field_3 ?? 0],
  childCount: element.field_5 ?? 0,
  annotation: annotationOf(element.field_10 ?? {}) ?? ConvertedTypes[element.field_6],
  precision: element.field_10?.field_5?.field_2 ?? element.field_8,
  scale: element.field_10?.field_5?.field_1 ?? element.field_7 ?? 0,
  fieldId: element.field_9,
});

const rangeOf = (offset: bigint | undefined, byteCount: number | undefined): ByteRange | undefined =>
  offset && byteCount ? { offset: Number(offset), byteCount } : undefined;

function chunkOf(chunk: Thrift, trustsBounds: boolean, isSealed: boolean): Chunk {
  const column = chunk.field_3;
  const data = Number(column.field_9);
  const dictionary = Number(column.field_11 ?? 0);
  return {
    codec: CompressionCodecs[column.field_4],
    offset: dictionary > 0 && (dictionary < data || data === 0) ? dictionary : data,
    byteCount: Number(column.field_7),
    valueCount: Number(column.field_5),
    uncompressedBytes: Number(column.field_6),
    offsetIndex: rangeOf(chunk.field_4, chunk.field_5),
    columnIndex: trustsBounds ? rangeOf(chunk.field_6, chunk.field_7) : undefined,
    bloomFilterOffset: column.field_14 ? Number(column.field_14) : undefined,
    isSealed,
  };
}

/** Before version 4.0, Arrow's C++ library compared such decimals wrongly (PARQUET-1655). */
const hasFaultyDecimalBounds = (createdBy: string) =>
  /^parquet-cpp(?:-arrow version [0-3]\.|(?!-arrow))/.test(createdBy);

/** For each leaf column: whether its bounds were found in the order that the format defines for its type. */
function trustedBounds(footer: Thrift, leaves: readonly Element[]): boolean[] {
  const distrustsDecimals = hasFaultyDecimalBounds(textOf(footer.field_6));
  return leaves.map(({ annotation, physical }, i) => {
    const hasTypeOrder = footer.field_7?.[i]?.field_1 !== undefined;
    return hasTypeOrder && !(distrustsDecimals && annotation === 'DECIMAL' && physical!.endsWith('BYTE_ARRAY'));
  });
}

function rowGroupOf(group: Thrift, trustsBounds: readonly boolean[], isSealed: boolean): RowGroup {
  const columns: Thrift[] = group.field_1.map((column: Thrift) => {
    if (!column.field_3 || column.field_8) throw new Error('it has encrypted columns');
    return column.field_3;
  });
  return {
    rowCount: Number(group.field_3),
    chunks: group.field_1.map((chunk: Thrift, i: number) => chunkOf(chunk, trustsBounds[i], isSealed)),
    // Fields 1 and 2 are older bounds, which some writers found in the wrong order.
    statistics: columns.map(({ field_12: known }, i) => ({
      min: trustsBounds[i] ? known?.field_6 : undefined,
      max: trustsBounds[i] ? known?.field_5 : undefined,
      nullCount: known?.field_3,
      distinctCount: known?.field_4,
    })),
  };
}

/** Spark wrote the Julian calendar before version 3.0, for INT96 before 3.1, and since then on request. */
function withCalendar(element: Element, metadata: Footer['metadata']): Element {
  const since = element.physical === 'INT96' ? 3.1 : 3;
  const request = element.physical === 'INT96' ? 'legacyINT96' : 'legacyDateTime';
  const version = Number.parseFloat(metadata.get('org.apache.spark.version') ?? '');
  const isJulian = version < since || metadata.has(`org.apache.spark.${request}`);
  return isJulian ? { ...element, julianZone: metadata.get('org.apache.spark.timeZone') || 'UTC' } : element;
}

function withDurations(elements: readonly Element[], metadata: Footer['metadata']): Element[] {
  const leafCount = elements.filter(({ physical }) => physical).length;
  const units = metadata.has(ARROW_SCHEMA_KEY) ? durationUnitsOf(metadata.get(ARROW_SCHEMA_KEY)!, leafCount) : [];
  let leafIndex = 0;
  return elements.map((element) => {
    const durationUnit = element.physical && units[leafIndex++];
    const isPlainInteger = element.physical === 'INT64' && (element.annotation ?? 'INT_64') === 'INT_64';
    return durationUnit && isPlainInteger ? { ...element, durationUnit } : element;
  });
}

async function readFooterBytes(file: FileVersion): Promise<Readonly<{ bytes: Uint8Array; isSealed: boolean }>> {
  const tailOf = (wanted: number) => {
    const byteCount = Math.min(wanted, file.byteCount);
    return readRange(file, file.byteCount - byteCount, byteCount);
  };
  let tail = await tailOf(TAIL_BYTES);
  const magic = textOf(tail.subarray(-4));
  if (magic === 'PARE') throw new Error('it is encrypted');
  const length = tail.length >= 12 && magic === MAGIC ? viewOf(tail).getUint32(tail.length - 8, true) + 8 : undefined;
  if (!length || length > file.byteCount) throw new Error('it is not a Parquet file, or its end is missing');
  if (length + SEAL_BYTES > tail.length) tail = await tailOf(length + SEAL_BYTES);
  const bytes = tail.subarray(-length, -8);
  return { bytes, isSealed: checkSeal(tail.subarray(0, -length), bytes, file.version === IMMUTABLE) };
}

export async function readFooter(file: FileVersion): Promise<Footer> {
  const { bytes, isSealed } = await readFooterBytes(file);
  const pause = pauser();
  const footer = await parseFooter(bytes, pause);
  const metadata = new Map<string, string>(
    footer.field_5?.map((entry: Thrift) => [textOf(entry.field_1), textOf(entry.field_2)]),
  );
  const elements: Element[] = footer.field_2.map((element: Thrift) => withCalendar(elementOf(element), metadata));
  const trustsBounds = trustedBounds(
    footer,
    elements.filter(({ physical }) => physical),
  );
  const rowGroups: RowGroup[] = [];
  for (const group of footer.field_4 ?? []) {
    rowGroups.push(rowGroupOf(group, trustsBounds, isSealed));
    await pause();
  }
  return { elements: withDurations(elements, metadata), rowGroups, metadata };
}
