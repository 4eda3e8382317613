// Encodes one leaf of a row group into pages, with what the footer and the page index say of them.
import { crc32 } from 'node:zlib';
import type { CompressionCodec } from 'hyparquet';
import { ByteWriter, type ParquetWriter } from 'hyparquet-writer';
import { writePageHeader } from 'hyparquet-writer/src/datapage.js';
import { unconvertMinMax } from 'hyparquet-writer/src/unconvert.js';
import { compress } from '../codecs.js';
import { bitWidthOf } from '../encodings.js';
import { PageCursor } from '../page-cursor.js';
import type { Entries } from '../pages.js';
import { codedValues, joinArrays, type PlainValues, type StoredValues } from '../stored-values.js';
import { type Region, withRegion } from '../workspace.js';
import { bloomFilterOf } from './bloom-writer.js';
import { type Bound, type Bounds, boundsOf, joinBounds } from './bounds.js';
import {
  dictionaryOf,
  dictionaryOfCodes,
  type EncodedValues,
  encodeHybrid,
  encodePlain,
  entriesUsedBy,
  inDeltaEncoding,
  plainValuesOf,
  type WrittenEncoding,
} from './encoders.js';
import type { ShreddedLeaf } from './shred.js';
import { thriftBytesOf } from './thrift-bytes.js';
import { storageOf } from './written-schema.js';

type PageHeader = Parameters<typeof writePageHeader>[1];
type ColumnMetadata = NonNullable<ParquetWriter['row_groups'][number]['columns'][number]['meta_data']>;

/** `start` counts from the start of the chunk. */
export type WrittenPage = Readonly<{ start: number; byteCount: number; firstRow: number }>;

/** It does not depend on where the chunk comes to lie. */
export type ChunkSummary = Readonly<{
  metadata: Omit<ColumnMetadata, 'data_page_offset'>;
  pages: readonly WrittenPage[];
  /** Ready to be written. Absent if some page has values without bounds. */
  columnIndex?: Uint8Array;
  /** With its checksum. The filters of a row group follow its last chunk. */
  bloomFilterBytes: number;
}>;

export type ChunkOptions = Readonly<{
  /** Without one it uses Snappy, unless that hardly shrinks the first page. */
  codec: CompressionCodec | undefined;
  /** They are smaller and quicker to read than compressed plain values, but older programs cannot read them. */
  usesDeltaEncodings: boolean;
  /** They make a file larger, and pay where rows are sought by their keys. */
  hasBloomFilters: boolean;
  /** A reader can skip no less than a page, but each page costs it as much as some thousands of values. */
  maxPageRows: number;
}>;

const PAGE_BYTES = 1 << 20;
const MAX_BOUND_BYTES = 48;
/** The value of `boundary_order` that promises none. */
const UNORDERED = 0;
/** Snappy takes a tenth off random ids, and makes reading them half as slow again. */
const MAX_USEFUL_COMPRESSED_SHARE = 0.85;
const MIN_TELLING_PAGE_BYTES = 8 << 10;

type PageFacts = Readonly<{ valueCount: number; nullCount: number; bounds?: Bounds }>;

function encodeLevels(levels: Uint8Array, greatest: number, region: Region): Uint8Array[] {
  const encoded = encodeHybrid(levels, bitWidthOf(greatest), region);
  return [new Uint8Array(Uint32Array.of(encoded.length).buffer), encoded];
}

export class ChunkWriter {
  /** The chunk's bytes, in order. They lie outside the workspace. */
  readonly output: Uint8Array[] = [];
  bloomFilter: Uint8Array | undefined;
  readonly #element;
  readonly #pages: WrittenPage[] = [];
  readonly #facts: PageFacts[] = [];
  readonly #encodings = new Set<WrittenEncoding>(['PLAIN', 'RLE']);
  #entries: PlainValues | undefined;
  #byteCount = 0;
  #uncompressedBytes = 0;
  #codec: CompressionCodec;

  constructor(
    private readonly leaf: ShreddedLeaf,
    private readonly options: ChunkOptions,
    private readonly region: Region,
  ) {
    this.#codec = options.codec ?? 'SNAPPY';
    const storage = storageOf(leaf.type)!;
    this.#element = { ...storage, name: leaf.path.at(-1)!, type: storage.type! };
  }

  write(): ChunkSummary {
    const { leaf, region } = this;
    const values = this.#storedValues();
    const { count, definitions, repetitions } = leaf;
    const all = new PageCursor({ ...region.adopt({ count, definitions, repetitions }), values }, 0, leaf, region);
    const byteCount = values.form === 'codes' ? values.codes.byteLength : values.bytes.length;
    const pageRows = Math.min(this.options.maxPageRows, Math.ceil((all.endRow * PAGE_BYTES) / (byteCount + 1)));
    for (let first = 0; first < all.endRow; first += pageRows) {
      const start = this.#byteCount;
      withRegion(region.workspace, (brief) =>
        this.#writeDataPage(all.take({ first, end: first + pageRows }, brief), brief),
      );
      this.#pages.push({ start, byteCount: this.#byteCount - start, firstRow: first });
    }
    if (this.options.hasBloomFilters && leaf.path.length === 1)
      this.bloomFilter = bloomFilterOf(values, this.#byteCount, region);
    return this.#summary();
  }

  /** Writes the dictionary, if one is worth having. */
  #storedValues(): StoredValues {
    const { leaf, region } = this;
    const { type: physical } = this.#element;
    let dictionary = dictionaryOfCodes(leaf.values, region);
    if (!dictionary) {
      const plain = plainValuesOf(leaf.values, physical, region);
      dictionary = physical === 'BOOLEAN' ? undefined : dictionaryOf(plain, region);
      if (!dictionary) return plain;
    }
    const { entries, codes } = dictionary;
    this.#entries = entries;
    this.#writePage(
      { type: 'DICTIONARY_PAGE', dictionary_page_header: { num_values: entries.length, encoding: 'PLAIN' } },
      encodePlain(entries, physical, region),
    );
    return codedValues(codes);
  }

  #encoded(values: StoredValues, region: Region): EncodedValues {
    if (values.form === 'codes') {
      const width = Math.max(1, bitWidthOf(this.#entries!.length - 1));
      return {
        encoding: 'RLE_DICTIONARY',
        sections: [Uint8Array.of(width), encodeHybrid(values.codes, width, region)],
      };
    }
    const { type: physical } = this.#element;
    const deltas = this.options.usesDeltaEncodings ? inDeltaEncoding(values, physical, region) : undefined;
    return deltas ?? { encoding: 'PLAIN', sections: [encodePlain(values, physical, region)] };
  }

  #writeDataPage({ count, definitions, repetitions, values }: Entries<StoredValues>, region: Region): void {
    const { definedAt, depth, type } = this.leaf;
    const { encoding, sections: valueSections } = this.#encoded(values, region);
    const sections = [
      ...(repetitions ? encodeLevels(repetitions, depth, region) : []),
      ...encodeLevels(definitions ?? region.allocate(Uint8Array, count).fill(definedAt), definedAt, region),
      ...valueSections,
    ];
    this.#encodings.add(encoding);
    this.#writePage(
      {
        type: 'DATA_PAGE',
        data_page_header: {
          num_values: count,
          encoding,
          definition_level_encoding: 'RLE',
          repetition_level_encoding: 'RLE',
        },
      },
      joinArrays(sections, region),
    );
    // Bounds are needed after the page's own region has gone.
    const distinct = values.form === 'codes' ? entriesUsedBy(values.codes, this.#entries!, this.region) : values;
    const bounds = values.length > 0 ? boundsOf(distinct, type, region) : undefined;
    this.#facts.push({ valueCount: values.length, nullCount: count - values.length, bounds });
  }

  #writePage(fields: Pick<PageHeader, 'type'> & Partial<PageHeader>, bytes: Uint8Array): void {
    let stored = compress(bytes, this.#codec);
    const mayChoose =
      !this.options.codec && this.output.length === 0 && !this.#entries && bytes.length >= MIN_TELLING_PAGE_BYTES;
    if (mayChoose && stored.length > bytes.length * MAX_USEFUL_COMPRESSED_SHARE) {
      this.#codec = 'UNCOMPRESSED';
      stored = compress(bytes, this.#codec);
    }
    const header = new ByteWriter(64);
    writePageHeader(header, {
      ...fields,
      uncompressed_page_size: bytes.length,
      compressed_page_size: stored.length,
      crc: crc32(stored) | 0,
    });
    this.output.push(header.getBytes(), stored);
    this.#byteCount += header.offset + stored.length;
    this.#uncompressedBytes += header.offset + bytes.length;
  }

  /** Long text is cut, to a bound that still holds. */
  #bytesOf(bound: Bound, isMax: boolean): Uint8Array {
    return new Uint8Array(unconvertMinMax(bound, this.#element, isMax, MAX_BOUND_BYTES)!);
  }

  #columnIndex(): Uint8Array {
    const facts = this.#facts;
    return thriftBytesOf({
      field_1: facts.map(({ bounds }) => !bounds),
      field_2: facts.map(({ bounds }) => (bounds ? this.#bytesOf(bounds.min, false) : new Uint8Array(0))),
      field_3: facts.map(({ bounds }) => (bounds ? this.#bytesOf(bounds.max, true) : new Uint8Array(0))),
      field_4: UNORDERED,
      field_5: facts.map(({ nullCount }) => BigInt(nullCount)),
    });
  }

  #statisticsOf({ min, max }: Bounds): ColumnMetadata['statistics'] {
    if (!(min instanceof Uint8Array && max instanceof Uint8Array)) return { min_value: min, max_value: max };
    return {
      min_value: this.#bytesOf(min, false),
      max_value: this.#bytesOf(max, true),
      is_min_value_exact: min.length <= MAX_BOUND_BYTES,
      is_max_value_exact: max.length <= MAX_BOUND_BYTES,
    };
  }

  #summary(): ChunkSummary {
    const { path, count, values, depth } = this.leaf;
    const withValues = this.#facts.filter(({ valueCount }) => valueCount > 0).map(({ bounds }) => bounds);
    const known = withValues.every((bounds) => bounds !== undefined) ? withValues : undefined;
    return {
      metadata: {
        type: this.#element.type,
        encodings: [...this.#encodings],
        path_in_schema: [...path],
        codec: this.#codec,
        num_values: BigInt(count),
        total_compressed_size: BigInt(this.#byteCount),
        total_uncompressed_size: BigInt(this.#uncompressedBytes),
        statistics: {
          ...(known?.length ? this.#statisticsOf(known.reduce(joinBounds)) : {}),
          null_count: BigInt(count - values.length),
          distinct_count: this.#entries && BigInt(this.#entries.length),
        },
      },
      pages: this.#pages,
      bloomFilterBytes: this.bloomFilter?.length ?? 0,
      columnIndex: known && depth === 0 && this.#pages.length > 1 ? this.#columnIndex() : undefined,
    };
  }
}
