// A serialized block: a header and one chunk per column, each with its own checksum. See docs/storage-format.md.
import { deserialize, serialize } from 'node:v8';
import { crc32 } from 'node:zlib';
import type { ColumnStatistics } from '../columnar/statistics.js';
import type { Batch, Vector } from '../columnar/vector.js';
import type { RowSet } from '../core/row-set.js';
import { bufferOf } from '../core/value-text.js';
import { decodeColumn, encodeColumn } from './column-codec.js';

/** "HBK1". */
const MAGIC = 0x314b4248;
/** The magic number, the header's length and the header's checksum. */
const PREFIX_BYTES = 12;

export type BlockSummary = Readonly<{
  name: string;
  rowCount: number;
  /** In milliseconds since 1970, and nearly always Infinity. */
  expiresAt: number;
  statistics: readonly ColumnStatistics[];
  /** Set if it has one row for each of these rows of a table, so that deleted ones can be taken out of it. */
  rowNumbers?: RowSet;
  /** Plain data that its owner wants back with it. */
  notes?: unknown;
}>;
type Header = BlockSummary &
  Readonly<{ chunks: readonly Readonly<{ offset: number; byteCount: number; checksum: number }>[] }>;

/** Reads a range of a block, which may come out short. */
export type ReadRange = (offset: number, byteCount: number) => Uint8Array;

export function encodeBlock(batch: Batch, summary: BlockSummary): Uint8Array {
  const parts = batch.columns.map(encodeColumn);
  let end = 0;
  const chunks = parts.map((part) => {
    end += part.length;
    return { offset: end - part.length, byteCount: part.length, checksum: crc32(part) };
  });
  const header = serialize({ ...summary, chunks } satisfies Header);
  return Buffer.concat([new Uint8Array(Uint32Array.of(MAGIC, header.length, crc32(header)).buffer), header, ...parts]);
}

function checked(bytes: Uint8Array, checksum: number): Uint8Array {
  if (crc32(bytes) !== checksum) throw new Error('its checksum does not match');
  return bytes;
}

/** Throws if the header is damaged or is another block's. */
export function readHeader(read: ReadRange, name: string): Header & { dataOffset: number } {
  const prefix = bufferOf(read(0, PREFIX_BYTES));
  if (prefix.readUInt32LE(0) !== MAGIC) throw new Error('it is not a block');
  const byteCount = prefix.readUInt32LE(4);
  const header: Header = deserialize(checked(read(PREFIX_BYTES, byteCount), prefix.readUInt32LE(8)));
  if (header.name !== name) throw new Error('it holds another block');
  return { ...header, dataOffset: PREFIX_BYTES + byteCount };
}

export function decodeBlock(read: ReadRange, name: string, ordinals: readonly number[]): Batch {
  const { rowCount, chunks, dataOffset } = readHeader(read, name);
  const column = (ordinal: number): Vector => {
    const { offset, byteCount, checksum } = chunks[ordinal];
    return decodeColumn(checked(read(dataOffset + offset, byteCount), checksum));
  };
  return { rowCount, columns: ordinals.map(column) };
}
