// The rows that a deletion vector removes from a file.
import { crc32 } from 'node:zlib';
import { viewOf } from '../../columnar/select.js';
import { SqlError } from '../../core/errors.js';
import type { RowSet } from '../../core/row-set.js';
import { sizeOf, spanOf } from '../../core/row-set.js';
import type { FileVersion } from '../../logical/table.js';
import { readRange } from '../file-system.js';
import { joinPath } from '../paths.js';
import type { DeletionVector } from './actions.js';
import { resolveUri } from './actions.js';
import { requireFile } from './log-folder.js';
import { RoaringReader } from './roaring.js';

const Z85_DIGITS = '0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ.-:+=^!/*?&<>()[]{}@%$#';
const ENCODED_UUID_LENGTH = 20;
const PORTABLE_MAGIC = 1_681_511_377;
/** An older layout, which the protocol's own example has: a count, and bitmaps of 32 bits each after its size. */
const NATIVE_MAGIC = 1_681_511_376;

const invalid = (dataPath: string, reason: string) =>
  new SqlError('DELTA_INVALID_DELETION_VECTOR', `The deletion vector of ${dataPath} cannot be read: ${reason}.`);

function decodeZ85(text: string, dataPath: string): Buffer {
  const digits = Array.from(text, (character) => Z85_DIGITS.indexOf(character));
  if (digits.length % 5 !== 0 || digits.includes(-1)) throw invalid(dataPath, 'it is not in Z85');
  const bytes = Buffer.alloc((digits.length / 5) * 4);
  for (let word = 0; word * 5 < digits.length; word++) {
    const value = digits.slice(word * 5, word * 5 + 5).reduce((sum, digit) => sum * 85 + digit);
    bytes.writeUInt32BE(value >>> 0, word * 4);
  }
  return bytes;
}

/** The file that holds the vector, or undefined if the log itself does. */
export function vectorPathOf(vector: DeletionVector, tablePath: string, dataPath: string): string | undefined {
  const { storageType, pathOrInlineDv: text } = vector;
  if (storageType === 'i') return undefined;
  if (storageType === 'p') return resolveUri(text, tablePath);
  if (storageType !== 'u') throw invalid(dataPath, `it has the storage type '${storageType}'`);
  const hex = decodeZ85(text.slice(-ENCODED_UUID_LENGTH), dataPath).toString('hex');
  const uuid = hex.replace(/^(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-');
  const prefix = text.slice(0, -ENCODED_UUID_LENGTH);
  return joinPath(tablePath, [...(prefix ? [prefix] : []), `deletion_vector_${uuid}.bin`]);
}

/** In a file, a bitmap lies between its size and its checksum. */
async function readStored({ offset, sizeInBytes }: DeletionVector, file: FileVersion): Promise<Uint8Array> {
  const first = offset ?? 0;
  const byteCount = sizeInBytes + 8;
  if (!(first >= 0 && sizeInBytes >= 0 && first + byteCount <= file.byteCount))
    throw new RangeError('it lies outside its file');
  const bytes = await readRange(file, first, byteCount);
  const view = viewOf(bytes);
  const bitmap = bytes.subarray(4, -4);
  if (view.getUint32(0) !== sizeInBytes) throw new Error(`${file.path} has another size for it than the log`);
  if (view.getUint32(byteCount - 4) !== crc32(bitmap)) throw new Error(`its checksum in ${file.path} is wrong`);
  return bitmap;
}

function rowsIn(bitmap: Uint8Array): RowSet {
  const view = viewOf(bitmap);
  const reader = new RoaringReader(bitmap, 4);
  if (view.getUint32(0, true) === PORTABLE_MAGIC) {
    reader.read64BitBitmap();
    return reader.rows();
  }
  const isLittleEndian = view.getUint32(0, true) === NATIVE_MAGIC;
  if (!isLittleEndian && view.getUint32(0) !== NATIVE_MAGIC) throw new Error('its format is unknown');
  reader.skip(4);
  for (let bucket = 0; bucket < view.getUint32(4, isLittleEndian); bucket++) {
    reader.skip(4);
    reader.read32BitBitmap(bucket);
  }
  return reader.rows();
}

/** The positions of the deleted rows in `data`. `path` is what `vectorPathOf` gave. */
export async function deletedRowsOf(
  vector: DeletionVector,
  path: string | undefined,
  data: FileVersion,
  storedRowCount: number,
): Promise<RowSet> {
  const file = path === undefined ? undefined : await requireFile(path, data);
  try {
    const rows = rowsIn(file ? await readStored(vector, file) : decodeZ85(vector.pathOrInlineDv, data.path));
    if (sizeOf(rows) !== vector.cardinality)
      throw new Error(`it has ${sizeOf(rows)} rows, and the log says ${vector.cardinality}`);
    if (sizeOf(rows) > 0 && spanOf(rows).end > storedRowCount) throw new Error('it names rows that the file lacks');
    return rows;
  } catch (error) {
    if (error instanceof SqlError) throw error;
    throw invalid(data.path, error instanceof RangeError ? 'it is cut short' : (error as Error).message);
  }
}
