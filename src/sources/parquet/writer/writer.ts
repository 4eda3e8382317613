// Writes Parquet: a row group per batch, with statistics, a page index, and checksums on the pages, indexes and footer.
import { deserialize, serialize } from 'node:v8';
import { ByteWriter, type ParquetWriter } from 'hyparquet-writer';
import { writeMetadata } from 'hyparquet-writer/src/metadata.js';
import type { Batch } from '../../../columnar/vector.js';
import { pauser } from '../../../core/pauses.js';
import { containsType, type DataType, type Field, isNested, structType } from '../../../core/types.js';
import { version } from '../../../core/version.js';
import type { EncodedRows, FormatWriter, PlacedRows } from '../../format.js';
import { choiceOption } from '../../options.js';
import { MAGIC } from '../footer.js';
import { CHECKSUM_BYTES, checksumOf, sealOf } from '../seal.js';
import { SPARK_SCHEMA_KEY, toSparkType } from '../spark-schema.js';
import { inWorkspace, withRegion } from '../workspace.js';
import { type ChunkOptions, type ChunkSummary, ChunkWriter } from './chunk.js';
import { shred } from './shred.js';
import { thriftBytesOf } from './thrift-bytes.js';
import { schemaElements, storageOf } from './written-schema.js';

type RowGroup = ParquetWriter['row_groups'][number];
type GroupSummary = Readonly<{ rowCount: number; chunks: readonly ChunkSummary[] }>;

const CODECS = {
  snappy: 'SNAPPY',
  zstd: 'ZSTD',
  gzip: 'GZIP',
  brotli: 'BROTLI',
  lz4: 'LZ4_RAW',
  lz4_raw: 'LZ4_RAW',
  none: 'UNCOMPRESSED',
  uncompressed: 'UNCOMPRESSED',
} as const;

const EXPORTED_LAYOUT = { usesDeltaEncodings: false, hasBloomFilters: false, maxPageRows: 1 << 14 };
const MANAGED_LAYOUT = { usesDeltaEncodings: true, hasBloomFilters: true, maxPageRows: 1 << 16 };

async function encodeRowGroup(
  { rowCount, columns }: Batch,
  schema: readonly Field[],
  options: ChunkOptions,
): Promise<EncodedRows> {
  const pause = pauser();
  const output: Uint8Array[][] = [];
  const bloomFilters: Uint8Array[] = [];
  const chunks: ChunkSummary[] = [];
  for (const [i, { name, type }] of schema.entries()) {
    const written = inWorkspace((region) =>
      shred(columns[i], name, type, region).map((leaf) =>
        withRegion(region.workspace, (own) => {
          const writer = new ChunkWriter(leaf, options, own);
          return { summary: writer.write(), output: writer.output, bloomFilter: writer.bloomFilter };
        }),
      ),
    );
    for (const chunk of written) {
      output.push(chunk.output);
      chunks.push(chunk.summary);
      if (chunk.bloomFilter) bloomFilters.push(chunk.bloomFilter);
    }
    await pause();
  }
  const bytes = Buffer.concat([...output.flat(), ...bloomFilters]);
  return { bytes, summary: serialize({ rowCount, chunks } satisfies GroupSummary) };
}

/** Collects the page indexes, which follow the last row group. */
class Indexes {
  readonly output: Uint8Array[] = [];

  constructor(private position: number) {}

  /** Gives its offset in the file. */
  add(index: Uint8Array): bigint {
    const offset = this.position;
    const checksum = checksumOf(index);
    this.output.push(index, checksum);
    this.position += index.length + checksum.length;
    return BigInt(offset);
  }
}

function rowGroupOf({ offset, summary }: PlacedRows, indexes: Indexes): RowGroup {
  const { rowCount, chunks }: GroupSummary = deserialize(summary!);
  // Spark skips pages only if all columns have an offset index.
  const isIndexed = chunks.some(({ pages }) => pages.length > 1);
  let position = offset;
  let filterPosition = chunks.reduce((end, { metadata }) => end + Number(metadata.total_compressed_size), offset);
  const columns = chunks.map(({ metadata, pages, columnIndex, bloomFilterBytes }): RowGroup['columns'][number] => {
    const bloomFilter = bloomFilterBytes > 0 && {
      bloom_filter_offset: BigInt(filterPosition),
      bloom_filter_length: bloomFilterBytes - CHECKSUM_BYTES,
    };
    filterPosition += bloomFilterBytes;
    const start = position;
    position += Number(metadata.total_compressed_size);
    const locations = pages.map((page) => ({
      field_1: BigInt(start + page.start),
      field_2: page.byteCount,
      field_3: BigInt(page.firstRow),
    }));
    const offsetIndex = isIndexed ? thriftBytesOf({ field_1: locations }) : undefined;
    return {
      file_offset: BigInt(start),
      meta_data: {
        ...metadata,
        ...bloomFilter,
        data_page_offset: locations[0].field_1,
        dictionary_page_offset: pages[0].start > 0 ? BigInt(start) : undefined,
      },
      column_index_offset: columnIndex && indexes.add(columnIndex),
      column_index_length: columnIndex?.length,
      offset_index_offset: offsetIndex && indexes.add(offsetIndex),
      offset_index_length: offsetIndex?.length,
    };
  });
  const byteCount = chunks.reduce((sum, { metadata }) => sum + metadata.total_uncompressed_size, 0n);
  return { columns, num_rows: BigInt(rowCount), total_byte_size: byteCount };
}

function tailOf(parts: readonly PlacedRows[], end: number, schema: readonly Field[]): Uint8Array {
  const indexes = new Indexes(end);
  const rowGroups = parts.map((part) => rowGroupOf(part, indexes));
  const footerAndLength = new ByteWriter();
  writeMetadata(
    footerAndLength,
    {
      version: 1,
      created_by: `hearth version ${version()} (build release)`,
      schema: schemaElements(schema),
      num_rows: rowGroups.reduce((sum, group) => sum + group.num_rows, 0n),
      row_groups: rowGroups,
      key_value_metadata: [{ key: SPARK_SCHEMA_KEY, value: JSON.stringify(toSparkType(structType(schema))) }],
      metadata_length: 0,
    },
    // The bounds have been cut already.
    Number.POSITIVE_INFINITY,
  );
  const bytes = footerAndLength.getBytes();
  return Buffer.concat([...indexes.output, sealOf(bytes.subarray(0, -4)), bytes, Buffer.from(MAGIC)]);
}

const isUnstorable = (type: DataType) =>
  type.kind === 'struct' ? type.fields.length === 0 : !isNested(type) && !storageOf(type);

export const writer: FormatWriter = {
  canHold: (type) => !containsType(type, isUnstorable),

  createEncoder(schema, options) {
    const chosen = choiceOption(options, 'compression', Object.keys(CODECS) as (keyof typeof CODECS)[]);
    const layout = options.managedtable === 'true' ? MANAGED_LAYOUT : EXPORTED_LAYOUT;
    const chunkOptions = { ...layout, codec: chosen && CODECS[chosen] };
    return {
      head: () => Buffer.from(MAGIC),
      encode: (batch) => encodeRowGroup(batch, schema, chunkOptions),
      tail: (parts, end) => tailOf(parts, end, schema),
    };
  },
};
