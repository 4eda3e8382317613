// A chunk's page index: where each page lies, and the bounds of its values.
import { deserializeTCompactProtocol } from 'hyparquet/src/thrift.js';
import { viewOf } from '../../columnar/select.js';
import type { FileVersion } from '../../logical/table.js';
import { readRange } from '../file-system.js';
import type { ByteRange, Chunk, ChunkStatistics } from './footer.js';
import { CHECKSUM_BYTES, checksumOf } from './seal.js';
import type { Thrift } from './thrift.js';

export type PageLocation = Readonly<{ position: number; firstRow: number }>;
export type IndexedPage = Readonly<{ firstRow: number; endRow: number; statistics: ChunkStatistics }>;

const damaged = () => new Error('its page index is damaged');

async function readIndex(file: FileVersion, { offset, byteCount }: ByteRange, isSealed: boolean): Promise<Thrift> {
  const bytes = await readRange(file, offset, byteCount + (isSealed ? CHECKSUM_BYTES : 0));
  const index = bytes.subarray(0, byteCount);
  if (isSealed && !checksumOf(index).equals(bytes.subarray(byteCount))) throw damaged();
  return deserializeTCompactProtocol({ view: viewOf(index), offset: 0 });
}

/** For a chunk that has one. */
export async function readOffsetIndex(file: FileVersion, { offsetIndex, isSealed }: Chunk): Promise<PageLocation[]> {
  const pages: Thrift[] = (await readIndex(file, offsetIndex!, isSealed)).field_1;
  const locations = pages.map((page) => ({ position: Number(page.field_1), firstRow: Number(page.field_3) }));
  if (!locations.every(({ firstRow }, i) => (i === 0 ? firstRow === 0 : firstRow >= locations[i - 1].firstRow)))
    throw damaged();
  return locations;
}

/** For a chunk that has both indexes. */
export async function readIndexedPages(file: FileVersion, chunk: Chunk, rowCount: number): Promise<IndexedPage[]> {
  const [locations, bounds] = await Promise.all([
    readOffsetIndex(file, chunk),
    readIndex(file, chunk.columnIndex!, chunk.isSealed),
  ]);
  const { field_1: nullPages, field_2: mins, field_3: maxes, field_5: nullCounts } = bounds;
  if (locations.length === 0 || nullPages.length !== locations.length) throw damaged();
  return locations.map(({ firstRow }, i) => ({
    firstRow,
    endRow: Math.min(rowCount, locations[i + 1]?.firstRow ?? rowCount),
    // Some writers mark a page whose bounds they do not know as all NULL, so only its count of NULLs is believed.
    statistics: nullPages[i]
      ? { nullCount: nullCounts?.[i] || undefined }
      : { min: mins[i], max: maxes[i], nullCount: nullCounts?.[i] },
  }));
}
