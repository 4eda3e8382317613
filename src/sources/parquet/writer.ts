// Writes Parquet: a row group per batch, with statistics, and a checksum on every page and on the footer.
import { crc32 } from 'node:zlib';
import type { CompressionCodec } from 'hyparquet';
import { ByteWriter, type ParquetWriter } from 'hyparquet-writer';
import { writePageHeader } from 'hyparquet-writer/src/datapage.js';
import { writeMetadata } from 'hyparquet-writer/src/metadata.js';
import { arena } from '../../columnar/allocator.js';
import { flatten, take } from '../../columnar/select.js';
import { numberRange } from '../../columnar/statistics.js';
import { readerOf } from '../../columnar/values.js';
import type { Batch, FlatVector, Rows, Vector } from '../../columnar/vector.js';
import {
  containsType,
  type DataType,
  type Field,
  isBigValued,
  isFloating,
  isNested,
  structType,
} from '../../core/types.js';
import { comparatorOf, type Value } from '../../core/values.js';
import { version } from '../../core/version.js';
import type { Encoder, FormatWriter } from '../format.js';
import { choiceOption } from '../options.js';
import { compress } from './codecs.js';
import { encodeHybrid, encodePlain } from './encoders.js';
import { bitWidthOf } from './encodings.js';
import { MAGIC } from './footer.js';
import { sealOf } from './seal.js';
import { type ShreddedLeaf, shred } from './shred.js';
import { SPARK_SCHEMA_KEY, toSparkType } from './spark-schema.js';
import { schemaElements, storageOf } from './written-schema.js';

type RowGroup = ParquetWriter['row_groups'][number];
type ColumnChunk = RowGroup['columns'][number];
type PageHeader = Parameters<typeof writePageHeader>[1];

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
const MAX_DICTIONARY_ENTRIES = 1 << 16;

/** Text that comes in a dictionary is written in one, without the entries that no row uses. */
function dictionaryOf(values: Vector): Readonly<{ entries: FlatVector; codes: Rows }> | undefined {
  if (values.form !== 'indexed' || values.base.form !== 'text') return undefined;
  if (values.base.length > Math.min(MAX_DICTIONARY_ENTRIES, values.length / 2)) return undefined;
  const used: number[] = [];
  const codeOf = new Int32Array(values.base.length).fill(-1);
  const codes = new Uint16Array(values.length);
  for (let row = 0; row < codes.length; row++) {
    const entry = values.rows[row];
    if (codeOf[entry] < 0) codeOf[entry] = used.push(entry) - 1;
    codes[row] = codeOf[entry];
  }
  return { entries: take(values.base, Int32Array.from(used), arena), codes };
}

function boundsOf(values: FlatVector, type: DataType): Value[] {
  if (values.length === 0 || type.kind === 'boolean') return [];
  if (values.form === 'number') {
    const range = numberRange(values.values, null);
    if (!isFloating(type)) return isBigValued(type) ? range.map(BigInt) : range;
    // The format wants no NaN in the bounds, and both zeros within them.
    return range.some(Number.isNaN) ? [] : [range[0] || -0, range[1] || 0];
  }
  const read = readerOf(values, type);
  const compare = comparatorOf(type);
  let min = read(0);
  let max = read(0);
  for (let row = 1; row < values.length; row++) {
    const value = read(row);
    if (compare(value, min) < 0) min = value;
    else if (compare(value, max) > 0) max = value;
  }
  // Text that is not UTF-8 has lost bytes in decoding.
  return [min, max].some((bound) => typeof bound === 'string' && bound.includes('\ufffd')) ? [] : [min, max];
}

function encodeLevels(levels: Uint8Array, greatest: number): Uint8Array[] {
  if (greatest === 0) return [];
  const encoded = encodeHybrid(levels, bitWidthOf(greatest));
  return [new Uint8Array(Uint32Array.of(encoded.length).buffer), encoded];
}

class ParquetEncoder implements Encoder {
  readonly #rowGroups: RowGroup[] = [];
  #output = new ByteWriter(0);
  /** How many bytes of the file have been handed out already. Those in the output follow them. */
  #returnedBytes = 0;

  constructor(
    private readonly schema: readonly Field[],
    private readonly codec: CompressionCodec,
  ) {
    this.#output.appendBytes(Buffer.from(MAGIC));
  }

  encode({ rowCount, columns: vectors }: Batch): Uint8Array {
    const columns = this.schema.flatMap(({ name, type }, i) =>
      shred(vectors[i], name, type).map((leaf) => this.#writeChunk(leaf)),
    );
    const byteCount = columns.reduce((sum, column) => sum + column.meta_data!.total_uncompressed_size, 0n);
    this.#rowGroups.push({ columns, num_rows: BigInt(rowCount), total_byte_size: byteCount });
    return this.#drain();
  }

  finish(): Uint8Array {
    const footerAndLength = new ByteWriter(0);
    writeMetadata(footerAndLength, {
      version: 1,
      created_by: `hearth version ${version()} (build release)`,
      schema: schemaElements(this.schema),
      num_rows: this.#rowGroups.reduce((sum, group) => sum + group.num_rows, 0n),
      row_groups: this.#rowGroups,
      key_value_metadata: [{ key: SPARK_SCHEMA_KEY, value: JSON.stringify(toSparkType(structType(this.schema))) }],
      metadata_length: 0,
    });
    const bytes = footerAndLength.getBytes();
    return Buffer.concat([this.#drain(), sealOf(bytes.subarray(0, -4)), bytes, Buffer.from(MAGIC)]);
  }

  get #position(): bigint {
    return BigInt(this.#returnedBytes + this.#output.offset);
  }

  #drain(): Uint8Array {
    const bytes = this.#output.getBytes();
    this.#returnedBytes += bytes.length;
    this.#output = new ByteWriter(0);
    return bytes;
  }

  /** Returns how many bytes the compression saved. */
  #writePage(header: Pick<PageHeader, 'type'> & Partial<PageHeader>, bytes: Uint8Array): number {
    const stored = compress(bytes, this.codec);
    writePageHeader(this.#output, {
      ...header,
      uncompressed_page_size: bytes.length,
      compressed_page_size: stored.length,
      crc: crc32(stored) | 0,
    });
    this.#output.appendBytes(stored);
    return bytes.length - stored.length;
  }

  #writeChunk({ path, type, values, definitions, definedAt, repetitions, depth }: ShreddedLeaf): ColumnChunk {
    const physical = storageOf(type)!.type!;
    const dictionary = dictionaryOf(values);
    const flat = dictionary?.entries ?? flatten(values, arena);
    const encoding = dictionary ? 'RLE_DICTIONARY' : 'PLAIN';
    const start = this.#position;
    let body = [encodePlain(flat, physical)];
    let savedBytes = 0;
    if (dictionary) {
      const width = Math.max(1, bitWidthOf(flat.length - 1));
      savedBytes += this.#writePage(
        { type: 'DICTIONARY_PAGE', dictionary_page_header: { num_values: flat.length, encoding: 'PLAIN' } },
        body[0],
      );
      body = [Uint8Array.of(width), encodeHybrid(dictionary.codes, width)];
    }
    const dataStart = this.#position;
    savedBytes += this.#writePage(
      {
        type: 'DATA_PAGE',
        data_page_header: {
          num_values: definitions.length,
          encoding,
          definition_level_encoding: 'RLE',
          repetition_level_encoding: 'RLE',
        },
      },
      Buffer.concat([...encodeLevels(repetitions, depth), ...encodeLevels(definitions, definedAt), ...body]),
    );
    const [min, max] = boundsOf(flat, type) as (number | undefined)[];
    return {
      file_offset: start,
      meta_data: {
        type: physical,
        encodings: dictionary ? ['PLAIN', 'RLE', encoding] : ['PLAIN', 'RLE'],
        path_in_schema: [...path],
        codec: this.codec,
        num_values: BigInt(definitions.length),
        total_compressed_size: this.#position - start,
        total_uncompressed_size: this.#position - start + BigInt(savedBytes),
        data_page_offset: dataStart,
        dictionary_page_offset: dictionary && start,
        statistics: {
          min_value: min,
          max_value: max,
          null_count: BigInt(definitions.length - values.length),
          distinct_count: dictionary && BigInt(flat.length),
        },
      },
    };
  }
}

const isUnstorable = (type: DataType) =>
  type.kind === 'struct' ? type.fields.length === 0 : !isNested(type) && !storageOf(type);

export const writer: FormatWriter = {
  canHold: (type) => !containsType(type, isUnstorable),
  createEncoder: (schema, options) =>
    new ParquetEncoder(
      schema,
      CODECS[choiceOption(options, 'compression', Object.keys(CODECS) as (keyof typeof CODECS)[]) ?? 'snappy'],
    ),
};
