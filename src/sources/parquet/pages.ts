// One page of a column chunk: its header, and its levels and values once they are decompressed and decoded.
import { crc32 } from 'node:zlib';
import type { Encoding, PageHeader } from 'hyparquet';
import { parquetHeader } from 'hyparquet/src/column.js';
import { readVarInt } from 'hyparquet/src/thrift.js';
import { viewOf } from '../../columnar/select.js';
import type { ChunkBytes } from './chunk-bytes.js';
import { decompress } from './codecs.js';
import { decodeCodes, decodeLevels, decodePlain, decodeValues } from './encodings.js';
import type { Chunk } from './footer.js';
import type { Leaf } from './schema.js';
import type { PlainValues, StoredValues } from './stored-values.js';
import type { Region } from './workspace.js';

/** The page's bytes lie in the file from `start` up to `end`. */
export type PageHead = Readonly<{ header: PageHeader; start: number; end: number }>;

/** `definitions` are absent if every entry has a value, and `repetitions` if the leaf lies in no list. */
export type Entries<Values> = Readonly<{
  count: number;
  definitions?: Uint8Array;
  repetitions?: Uint8Array;
  values: Values;
}>;

type Sections = Readonly<{ repetitions: Uint8Array; definitions: Uint8Array; values: Uint8Array }>;

/** A header is longer only if it has long bounds. */
const USUAL_HEADER_BYTES = 256;

export const columnEndsEarly = ({ element }: Leaf) => new Error(`the column \`${element.name}\` ends early`);

/** Absent for a page without rows. */
export const dataHeaderOf = ({ header }: PageHead) => header.data_page_header ?? header.data_page_header_v2;

export const usesDictionary = (head: PageHead) => dataHeaderOf(head)!.encoding.endsWith('DICTIONARY');

export async function readPageHead(chunk: ChunkBytes, position: number, leaf: Leaf): Promise<PageHead> {
  if (position >= chunk.end) throw columnEndsEarly(leaf);
  for (let wanted = USUAL_HEADER_BYTES; ; ) {
    const bytes = await chunk.from(position, wanted);
    const reader = { view: viewOf(bytes), offset: 0 };
    let header: PageHeader;
    try {
      header = parquetHeader(reader);
    } catch (error) {
      if (bytes.length < wanted) throw error;
      wanted = bytes.length * 4;
      continue;
    }
    if (!(header.compressed_page_size >= 0)) throw new Error('a page has an impossible size');
    const start = position + reader.offset;
    return { header, start, end: start + header.compressed_page_size };
  }
}

/** The bytes last until the chunk is next read. */
export async function readPageBytes(
  chunk: ChunkBytes,
  { header, start, end }: PageHead,
  leaf: Leaf,
): Promise<Uint8Array> {
  // Asking for the next header too saves a read.
  const stored = (await chunk.from(start, end - start + USUAL_HEADER_BYTES)).subarray(0, end - start);
  if (header.crc !== undefined && (crc32(stored) | 0) !== header.crc)
    throw new Error(`a page of the column \`${leaf.element.name}\` fails its checksum, so the file is damaged`);
  return stored;
}

export function decodeDictionary(
  { header }: PageHead,
  stored: Uint8Array,
  { codec }: Chunk,
  leaf: Leaf,
  region: Region,
): PlainValues {
  const count = header.dictionary_page_header!.num_values;
  if (!(count >= 0)) throw new Error('a page has an impossible size');
  return decodePlain(decompress(stored, header.uncompressed_page_size, codec, region), count, leaf.element, region);
}

function sectionsOf(header: PageHeader, stored: Uint8Array, { codec }: Chunk, leaf: Leaf, region: Region): Sections {
  const second = header.data_page_header_v2;
  if (second) {
    const levelsEnd = second.repetition_levels_byte_length + second.definition_levels_byte_length;
    const levels = region.adopt(stored.subarray(0, levelsEnd));
    const valueBytes = header.uncompressed_page_size - levelsEnd;
    return {
      repetitions: levels.subarray(0, second.repetition_levels_byte_length),
      definitions: levels.subarray(second.repetition_levels_byte_length),
      values: decompress(stored.subarray(levelsEnd), valueBytes, second.is_compressed ? codec : 'UNCOMPRESSED', region),
    };
  }
  const first = header.data_page_header!;
  let rest = decompress(stored, header.uncompressed_page_size, codec, region);
  const levels = (greatest: number, encoding: Encoding) => {
    if (greatest === 0) return rest.subarray(0, 0);
    if (encoding !== 'RLE') throw new Error(`its levels have the obsolete encoding ${encoding}`);
    const encoded = rest.subarray(4, 4 + viewOf(rest).getUint32(0, true));
    rest = rest.subarray(4 + encoded.length);
    return encoded;
  };
  const repetitions = levels(leaf.depth, first.repetition_level_encoding);
  const definitions = levels(leaf.definedAt, first.definition_level_encoding);
  return { repetitions, definitions, values: rest };
}

/** Most pages have no NULL, and then their definition levels are a single run, which need not be decoded. */
function isOneRun(definitions: Uint8Array, count: number, definedAt: number): boolean {
  if (definedAt === 0 || count === 0) return true;
  const reader = { view: viewOf(definitions), offset: 0 };
  return readVarInt(reader) === count * 2 && definitions[reader.offset] === definedAt;
}

/** `entryCount` is that of the chunk's dictionary. */
export function decodePage(
  head: PageHead,
  stored: Uint8Array,
  chunk: Chunk,
  leaf: Leaf,
  entryCount: number,
  region: Region,
): Entries<StoredValues> {
  const { num_values: count, encoding } = dataHeaderOf(head)!;
  const { definedAt, depth, element } = leaf;
  const sections = sectionsOf(head.header, stored, chunk, leaf, region);
  const levels = isOneRun(sections.definitions, count, definedAt)
    ? undefined
    : decodeLevels(sections.definitions, count, definedAt, region);
  const present = levels ? region.kernels.countEqual(levels.byteOffset, count, definedAt) : count;
  return {
    count,
    definitions: present < count ? levels : undefined,
    repetitions: depth > 0 ? decodeLevels(sections.repetitions, count, depth, region) : undefined,
    values:
      usesDictionary(head) && present > 0
        ? decodeCodes(sections.values, present, entryCount, region)
        : decodeValues(sections.values, present, encoding, element, region),
  };
}
