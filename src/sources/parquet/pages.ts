// A column chunk's pages, joined into its levels and one vector of the values that are present.
import { crc32 } from 'node:zlib';
import type { Encoding, PageHeader } from 'hyparquet';
import { parquetHeader } from 'hyparquet/src/column.js';
import { readVarInt } from 'hyparquet/src/thrift.js';
import { codesFor, concat } from '../../columnar/concat.js';
import { vectorOf } from '../../columnar/values.js';
import { type FlatVector, indexedVector, type Rows, type Vector } from '../../columnar/vector.js';
import { decompress } from './codecs.js';
import { decodePlain, decodeValues } from './encodings.js';
import { type Chunk, viewOf } from './footer.js';
import { bitWidthOf, decodeHybrid } from './hybrid.js';
import { interpret, leafType } from './leaf-types.js';
import type { Leaf } from './schema.js';

/** `definitions` are absent if no value is NULL, and `repetitions` if the leaf lies in no list. */
export type LeafData = Readonly<{ count: number; definitions?: Uint8Array; repetitions?: Uint8Array; values: Vector }>;

type Page = Readonly<{
  count: number;
  encoding: Encoding;
  repetitions: Uint8Array;
  definitions: Uint8Array;
  values: Uint8Array;
}>;

function dataPage(header: PageHeader, stored: Uint8Array, { codec }: Chunk, leaf: Leaf): Page {
  const second = header.data_page_header_v2;
  if (second) {
    const levelsEnd = second.repetition_levels_byte_length + second.definition_levels_byte_length;
    return {
      count: second.num_values,
      encoding: second.encoding,
      repetitions: stored.subarray(0, second.repetition_levels_byte_length),
      definitions: stored.subarray(second.repetition_levels_byte_length, levelsEnd),
      values: decompress(
        stored.subarray(levelsEnd),
        header.uncompressed_page_size - levelsEnd,
        second.is_compressed ? codec : 'UNCOMPRESSED',
      ),
    };
  }
  const first = header.data_page_header!;
  let rest = decompress(stored, header.uncompressed_page_size, codec);
  const levels = (greatest: number, encoding: Encoding) => {
    if (greatest === 0) return rest.subarray(0, 0);
    if (encoding !== 'RLE') throw new Error(`its levels have the obsolete encoding ${encoding}`);
    const encoded = rest.subarray(4, 4 + viewOf(rest).getUint32(0, true));
    rest = rest.subarray(4 + encoded.length);
    return encoded;
  };
  const repetitions = levels(leaf.depth, first.repetition_level_encoding);
  const definitions = levels(leaf.definedAt, first.definition_level_encoding);
  return { count: first.num_values, encoding: first.encoding, repetitions, definitions, values: rest };
}

/** Most pages have no NULL, and then their definition levels are a single run, which need not be decoded. */
function isAllPresent({ definitions, count }: Page, { definedAt }: Leaf): boolean {
  if (definedAt === 0 || count === 0) return true;
  const reader = { view: viewOf(definitions), offset: 0 };
  return readVarInt(reader) === count * 2 && definitions[reader.offset] === definedAt;
}

function countOf(levels: Uint8Array, level: number): number {
  let count = 0;
  for (let i = 0; i < levels.length; i++) if (levels[i] === level) count++;
  return count;
}

/** Collects the values of a chunk. Pages that use the dictionary one after another share an array of codes. */
class ValueCollector {
  readonly #parts: Vector[] = [];
  #dictionary?: Readonly<{ entries: FlatVector; codes: Rows }>;
  #codeStart = 0;
  #codeEnd = 0;

  constructor(
    private readonly leaf: Leaf,
    private readonly capacity: number,
  ) {}

  setDictionary(bytes: Uint8Array, count: number): void {
    const { element } = this.leaf;
    this.#dictionary = {
      entries: interpret(decodePlain(bytes, count, element), element),
      codes: codesFor(count + 1, this.capacity),
    };
  }

  add({ encoding, values }: Page, count: number): void {
    if (count === 0) return;
    if (!encoding.endsWith('DICTIONARY')) {
      this.#endCodes();
      this.#parts.push(interpret(decodeValues(values, count, encoding, this.leaf.element), this.leaf.element));
      return;
    }
    if (!this.#dictionary) throw new Error('a dictionary page is missing');
    const codes = this.#dictionary.codes.subarray(this.#codeEnd, this.#codeEnd + count);
    const { length } = this.#dictionary.entries;
    if (length === 0) throw new Error('a value is missing from its dictionary');
    if (values[0] > 0) decodeHybrid(values.subarray(1), values[0], codes, length - 1);
    this.#codeEnd += count;
  }

  finish(): Vector {
    this.#endCodes();
    if (this.#parts.length === 0) return vectorOf([], leafType(this.leaf.element));
    return this.#parts.length === 1 ? this.#parts[0] : concat(this.#parts);
  }

  #endCodes(): void {
    if (!this.#dictionary || this.#codeEnd === this.#codeStart) return;
    this.#parts.push(
      indexedVector(this.#dictionary.entries, this.#dictionary.codes.subarray(this.#codeStart, this.#codeEnd)),
    );
    this.#codeStart = this.#codeEnd;
  }
}

export function decodeChunk(bytes: Uint8Array, chunk: Chunk, leaf: Leaf): LeafData {
  const reader = { view: viewOf(bytes), offset: 0 };
  const count = chunk.valueCount;
  const values = new ValueCollector(leaf, count);
  const repetitions = leaf.depth > 0 ? new Uint8Array(count) : undefined;
  let definitions: Uint8Array | undefined;
  for (let done = 0; done < count; ) {
    if (reader.offset >= bytes.length) throw new Error(`the column \`${leaf.element.name}\` ends early`);
    const header = parquetHeader(reader);
    const stored = bytes.subarray(reader.offset, reader.offset + header.compressed_page_size);
    reader.offset += stored.length;
    if (header.crc !== undefined && (crc32(stored) | 0) !== header.crc)
      throw new Error(`a page of the column \`${leaf.element.name}\` fails its checksum, so the file is damaged`);
    if (header.dictionary_page_header)
      values.setDictionary(
        decompress(stored, header.uncompressed_page_size, chunk.codec),
        header.dictionary_page_header.num_values,
      );
    if (!header.data_page_header && !header.data_page_header_v2) continue;
    const page = dataPage(header, stored, chunk, leaf);
    if (page.count < 0 || done + page.count > count) throw new Error('a column has more values than the footer gives');
    if (repetitions)
      decodeHybrid(page.repetitions, bitWidthOf(leaf.depth), repetitions.subarray(done, done + page.count), leaf.depth);
    if (isAllPresent(page, leaf)) values.add(page, page.count);
    else {
      definitions ??= new Uint8Array(count).fill(leaf.definedAt);
      const levels = definitions.subarray(done, done + page.count);
      decodeHybrid(page.definitions, bitWidthOf(leaf.definedAt), levels, leaf.definedAt);
      values.add(page, countOf(levels, leaf.definedAt));
    }
    done += page.count;
  }
  return { count, definitions, repetitions, values: values.finish() };
}
