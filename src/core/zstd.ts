// Zstandard, for cached blocks and Parquet pages.
import { lazyRequire } from './lazy-require.js';
import { bufferOf } from './value-text.js';

const library = lazyRequire<typeof import('@toondepauw/node-zstd')>('@toondepauw/node-zstd');
let encoder: InstanceType<ReturnType<typeof library>['Encoder']> | undefined;
let decoder: InstanceType<ReturnType<typeof library>['Decoder']> | undefined;

/** Kernels are compiled for Uint8Array, of which Buffer is a subclass with another shape. */
export const plainBytes = (bytes: Uint8Array) => new Uint8Array(bytes.buffer, bytes.byteOffset, bytes.length);

export const zstdCompress = (bytes: Uint8Array) =>
  plainBytes((encoder ??= new (library().Encoder)(1)).encodeSync(bufferOf(bytes)));
export const zstdDecompress = (bytes: Uint8Array) =>
  plainBytes((decoder ??= new (library().Decoder)()).decodeSync(bufferOf(bytes)));
