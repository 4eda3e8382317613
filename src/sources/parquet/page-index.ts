// A chunk's page index: where each page lies, and the bounds of its values.
import { deserializeTCompactProtocol } from 'hyparquet/src/thrift.js';
import { viewOf } from '../../columnar/select.js';
import type { FileVersion } from '../../logical/table.js';
import { readRange } from '../file-system.js';
import type { ByteRange, ChunkStatistics, Thrift } from './footer.js';

export type PageLocation = Readonly<{ position: number; firstRow: number }>;
export type IndexedPage = Readonly<{ firstRow: number; endRow: number; statistics: ChunkStatistics }>;

async function readThrift(file: FileVersion, { offset, byteCount }: ByteRange): Promise<Thrift> {
  return deserializeTCompactProtocol({ view: viewOf(await readRange(file, offset, byteCount)), offset: 0 });
}

export async function readOffsetIndex(file: FileVersion, range: ByteRange): Promise<PageLocation[]> {
  const pages: Thrift[] = (await readThrift(file, range)).field_1;
  const locations = pages.map((page) => ({ position: Number(page.field_1), firstRow: Number(page.field_3) }));
  if (!locations.every(({ firstRow }, i) => (i === 0 ? firstRow === 0 : firstRow >= locations[i - 1].firstRow)))
    throw new Error('its page index is damaged');
  return locations;
}

export async function readIndexedPages(
  file: FileVersion,
  offsetIndex: ByteRange,
  columnIndex: ByteRange,
  rowCount: number,
): Promise<IndexedPage[]> {
  const [locations, bounds] = await Promise.all([readOffsetIndex(file, offsetIndex), readThrift(file, columnIndex)]);
  const { field_1: nullPages, field_2: mins, field_3: maxes, field_5: nullCounts } = bounds;
  if (locations.length === 0 || nullPages.length !== locations.length) throw new Error('its page index is damaged');
  return locations.map(({ firstRow }, i) => ({
    firstRow,
    endRow: Math.min(rowCount, locations[i + 1]?.firstRow ?? rowCount),
    // Some writers mark a page whose bounds they do not know as all NULL, so only its count of NULLs is believed.
    statistics: nullPages[i]
      ? { nullCount: nullCounts?.[i] || undefined }
      : { min: mins[i], max: maxes[i], nullCount: nullCounts?.[i] },
  }));
}
