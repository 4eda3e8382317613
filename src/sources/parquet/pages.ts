// A column chunk's pages, joined into one vector.
import { gunzipSync } from 'node:zlib';
import type { CompressionCodec, SchemaElement } from 'hyparquet';
import { parquetHeader } from 'hyparquet/src/column.js';
import { heap } from '../../columnar/allocator.js';
import { codesFor, concat, concatFlat } from '../../columnar/concat.js';
import { take } from '../../columnar/select.js';
import { vectorOf } from '../../columnar/values.js';
import { type FlatVector, indexedVector, type Rows, type Vector } from '../../columnar/vector.js';
import { unsupported } from '../../core/errors.js';
import { lazyRequire } from '../../core/lazy-require.js';
import type { DataType } from '../../core/types.js';
import { plainBytes, zstdDecompress } from '../../core/zstd.js';
import { decodeHybrid, decodePlain } from './encodings.js';

const snappy = lazyRequire<typeof import('snappy')>('snappy');

function decompress(bytes: Uint8Array, codec: CompressionCodec): Uint8Array {
  switch (codec) {
    case 'UNCOMPRESSED':
      return bytes;
    case 'SNAPPY':
      return plainBytes(snappy().uncompressSync(bytes, { copyOutputData: true }) as Buffer);
    case 'ZSTD':
      return zstdDecompress(bytes);
    case 'GZIP':
      return plainBytes(gunzipSync(bytes));
    default:
      throw unsupported(`The Parquet codec ${codec}`);
  }
}

type Page = Readonly<{ rowCount: number; encoding: string; levels: Uint8Array | undefined; values: Uint8Array }>;

function dataPage(
  header: ReturnType<typeof parquetHeader>,
  stored: Uint8Array,
  codec: CompressionCodec,
  isOptional: boolean,
): Page {
  const second = header.data_page_header_v2;
  if (second) {
    const rest = stored.subarray(second.definition_levels_byte_length);
    const levels = isOptional ? stored.subarray(0, second.definition_levels_byte_length) : undefined;
    return {
      rowCount: second.num_values,
      encoding: second.encoding,
      levels,
      values: second.is_compressed && rest.length > 0 ? decompress(rest, codec) : rest,
    };
  }
  const { num_values: rowCount, encoding } = header.data_page_header!;
  const bytes = decompress(stored, codec);
  const levelsEnd = isOptional ? 4 + new DataView(bytes.buffer, bytes.byteOffset).getUint32(0, true) : 0;
  return {
    rowCount,
    encoding,
    levels: isOptional ? bytes.subarray(4, levelsEnd) : undefined,
    values: bytes.subarray(levelsEnd),
  };
}

/** One byte per row, 1 where it has a value; undefined when all rows do. */
function presenceOf({ levels, rowCount }: Page): Uint8Array | undefined {
  const present = levels && new Uint8Array(rowCount);
  if (present) decodeHybrid(levels, 1, present);
  return present?.includes(0) ? present : undefined;
}

function pageVector(page: Page, dictionary: FlatVector | undefined, element: SchemaElement, type: DataType): Vector {
  const present = presenceOf(page);
  const count = present ? present.reduce((sum, flag) => sum + flag, 0) : page.rowCount;
  let base: FlatVector;
  let codes: Rows | undefined;
  if (page.encoding === 'PLAIN') base = decodePlain(page.values, count, element, type);
  else if (page.encoding === 'RLE') {
    base = vectorOf([false, true], type);
    codes = new Uint8Array(count);
    decodeHybrid(page.values.subarray(4), 1, codes);
  } else if (dictionary && page.encoding.endsWith('DICTIONARY')) {
    base = dictionary;
    codes = base.form === 'text' ? codesFor(base.length, count) : new Int32Array(count);
    if (page.values[0] > 0) decodeHybrid(page.values.subarray(1), page.values[0], codes);
  } else throw unsupported(`The Parquet encoding ${page.encoding}`);

  if (present) {
    const rows = codesFor(base.length + 1, page.rowCount);
    for (let row = 0, next = 0; row < rows.length; row++)
      rows[row] = present[row] ? (codes ? codes[next++] : next++) : base.length;
    [base, codes] = [concatFlat([base, vectorOf([null], type)]), rows];
  }
  if (!codes) return base;
  return base.form === 'text' && base.length * 2 <= codes.length ? indexedVector(base, codes) : take(base, codes, heap);
}

export function decodeChunk(
  bytes: Uint8Array,
  rowCount: number,
  codec: CompressionCodec,
  element: SchemaElement,
  type: DataType,
): Vector {
  const reader = { view: new DataView(bytes.buffer, bytes.byteOffset, bytes.length), offset: 0 };
  const parts: Vector[] = [];
  let dictionary: FlatVector | undefined;
  for (let done = 0; done < rowCount; ) {
    const header = parquetHeader(reader);
    const stored = bytes.subarray(reader.offset, reader.offset + header.compressed_page_size);
    reader.offset += header.compressed_page_size;
    if (header.type === 'DICTIONARY_PAGE')
      dictionary = decodePlain(decompress(stored, codec), header.dictionary_page_header!.num_values, element, type);
    else
      done +=
        parts[
          parts.push(
            pageVector(
              dataPage(header, stored, codec, element.repetition_type === 'OPTIONAL'),
              dictionary,
              element,
              type,
            ),
          ) - 1
        ].length;
  }
  return parts.length === 1 ? parts[0] : concat(parts);
}
