// The compression of Parquet pages.
import { brotliCompressSync, brotliDecompressSync, constants, gunzipSync, gzipSync } from 'node:zlib';
import type { CompressionCodec } from 'hyparquet';
import { copyArray } from '../../columnar/allocator.js';
import { viewOf } from '../../columnar/select.js';
import { unsupported } from '../../core/errors.js';
import { lazyRequire } from '../../core/lazy-require.js';
import { plainBytes, zstdCompress, zstdDecompress } from '../../core/zstd.js';
import type { Region } from './workspace.js';
import { withRegion } from './workspace.js';

const snappy = lazyRequire<typeof import('snappy')>('snappy');
const lz4 = lazyRequire<typeof import('lz4-napi')>('lz4-napi');

/** The library's blocks start with their decompressed size. */
function decompressLz4(block: Uint8Array, byteCount: number): Uint8Array {
  const sized = Buffer.concat([Buffer.alloc(4), block]);
  sized.writeUInt32LE(byteCount);
  return lz4().uncompressSync(sized);
}

/** The codec LZ4 means Hadoop's frames to some writers, and one bare block to others. */
function decompressHadoopLz4(bytes: Uint8Array, byteCount: number): Uint8Array {
  const view = viewOf(bytes);
  const frames: [block: Uint8Array, byteCount: number][] = [];
  let at = 0;
  let total = 0;
  while (at + 8 <= bytes.length) {
    const end = at + 8 + view.getUint32(at + 4);
    frames.push([bytes.subarray(at + 8, end), view.getUint32(at)]);
    total += view.getUint32(at);
    at = end;
  }
  return at === bytes.length && total === byteCount
    ? Buffer.concat(frames.map((frame) => decompressLz4(...frame)))
    : decompressLz4(bytes, byteCount);
}

function decompressSnappy(bytes: Uint8Array, byteCount: number, region: Region): Uint8Array {
  const result = region.allocate(Uint8Array, byteCount);
  const isSound = withRegion(region.workspace, (brief) =>
    region.kernels.unsnappy(brief.adopt(bytes).byteOffset, bytes.length, result.byteOffset, byteCount),
  );
  if (!isSound) throw new Error('a page cannot be decompressed, so the file is damaged');
  return result;
}

type Codec = Readonly<{
  decompress(bytes: Uint8Array, byteCount: number, region: Region): Uint8Array;
  compress?(bytes: Uint8Array): Uint8Array;
}>;

const CODECS: Partial<Record<CompressionCodec, Codec>> = {
  UNCOMPRESSED: { decompress: (bytes, _, region) => copyArray(bytes, region), compress: (bytes) => bytes.slice() },
  SNAPPY: {
    decompress: decompressSnappy,
    compress: (bytes) => snappy().compressSync(bytes, { copyOutputData: true }),
  },
  ZSTD: { decompress: zstdDecompress, compress: zstdCompress },
  GZIP: { decompress: (bytes) => gunzipSync(bytes), compress: (bytes) => gzipSync(bytes) },
  BROTLI: {
    decompress: (bytes) => brotliDecompressSync(bytes),
    compress: (bytes) => brotliCompressSync(bytes, { params: { [constants.BROTLI_PARAM_QUALITY]: 4 } }),
  },
  LZ4: { decompress: decompressHadoopLz4 },
  LZ4_RAW: { decompress: decompressLz4, compress: (bytes) => lz4().compressSync(Buffer.from(bytes)).subarray(4) },
};

/** The result lies in `region`. */
export function decompress(bytes: Uint8Array, byteCount: number, codec: CompressionCodec, region: Region): Uint8Array {
  if (!CODECS[codec]) throw unsupported(`The Parquet codec ${codec}`);
  if (byteCount === 0) return region.allocate(Uint8Array, 0);
  const result = plainBytes(CODECS[codec].decompress(bytes, byteCount, region));
  if (result.length !== byteCount) throw new Error('a page does not have the size that its header gives');
  return region.adopt(result);
}

export const compress = (bytes: Uint8Array, codec: CompressionCodec) => CODECS[codec]!.compress!(bytes);
