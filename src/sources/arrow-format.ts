// Arrow IPC files and streams, also known as Feather. A split is a whole file, read a record batch at a time.

import { fieldsOfArrow, vectorOfArrow } from '../columnar/arrow-import.js';
import { arrow } from '../columnar/arrow-library.js';
import { lazyRequire } from '../core/lazy-require.js';
import { bufferOf } from '../core/value-text.js';
import { zstdDecompress } from '../core/zstd.js';
import type { FileVersion } from '../logical/table.js';
import { readRange } from './file-system.js';
import type { FileFormat } from './format.js';
import { oncePerVersion } from './per-file.js';
import { canRead, conform, mergingSchemas, nullVector, positionsOf, typeMismatch } from './schema-merge.js';

const lz4 = lazyRequire<typeof import('lz4-napi')>('lz4-napi');
const USUAL_VALUE_BYTES = 8;

function registerCodecs(): void {
  const { CompressionType, compressionRegistry } = arrow();
  // A copy is aligned for any typed array.
  compressionRegistry.set(CompressionType.ZSTD, { decode: (bytes) => zstdDecompress(bytes).slice() });
  compressionRegistry.set(CompressionType.LZ4_FRAME, {
    decode: (bytes) => new Uint8Array(lz4().decompressFrameSync(bufferOf(bytes))),
  });
}

/** The library reads a file piece by piece only through something shaped like Node's FileHandle. */
async function openReader(file: FileVersion) {
  const handle = {
    fd: 0,
    stat: async () => ({ size: file.byteCount }),
    close: async () => {},
    async read(target: Uint8Array, offset: number, byteCount: number, position: number) {
      const bytes = await readRange(file, position, byteCount);
      target.set(bytes, offset);
      return { bytesRead: bytes.length, buffer: target };
    },
  };
  const head = bufferOf(await readRange(file, 0, Math.min(8, file.byteCount))).toString('latin1');
  if (!head.startsWith('ARROW1') && !head.startsWith('\xff\xff\xff\xff'))
    throw new Error('it is not an Arrow IPC file');
  registerCodecs();
  return (await arrow().RecordBatchReader.from(handle as unknown as import('node:fs/promises').FileHandle)).open();
}

const schemaOf = oncePerVersion(async (file) => fieldsOfArrow((await openReader(file)).schema));

export const format: FileFormat = {
  usesTimeZone: false,

  inferSchema: mergingSchemas((file) => schemaOf(file)),

  async splitsOf(file, schema) {
    const stored = await schemaOf(file);
    const rowCount = Math.ceil(file.byteCount / (USUAL_VALUE_BYTES * Math.max(1, stored.length)));
    const positions = positionsOf(file, stored, schema);
    for (const [i, at] of positions.entries())
      if (at >= 0 && !canRead(stored[at].type, schema[i].type)) throw typeMismatch(file, stored[at].type, schema[i]);
    return [{ rowCount, location: positions }];
  },

  async *read({ split: { file, location }, schema, ordinals }) {
    const reader = await openReader(file);
    const stored = fieldsOfArrow(reader.schema);
    for await (const { numRows: rowCount, data } of reader) {
      const columns = ordinals.map((ordinal) => {
        const at = (location as number[])[ordinal];
        const { type } = schema[ordinal];
        return at < 0 ? nullVector(type, rowCount) : conform(vectorOfArrow(data.children[at]), stored[at].type, type);
      });
      yield { rowCount, columns };
    }
  },
};
