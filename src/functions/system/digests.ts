import { lazyRequire } from '../../core/lazy-require.js';
import { BIGINT, BINARY, INT, STRING } from '../../core/types.js';
import { emitCall } from '../code.js';
import { defineScalar, TOTAL } from '../definition.js';
import { crcOf, crcTables, emitDigest } from './block-digests.js';

const crypto = lazyRequire<typeof import('node:crypto')>('node:crypto');
const zlib = lazyRequire<typeof import('node:zlib')>('node:zlib');

const digest = (name: string, aliases: string[], example: string) =>
  defineScalar({
    name,
    aliases,
    doc: `The ${name.toUpperCase()} digest, in hexadecimal.`,
    params: [BINARY],
    returns: STRING,
    ...TOTAL,
    scalar: (bytes: Uint8Array) => crypto().hash(name, bytes),
    emit: ([bytes], emitter) => emitDigest(bytes, name, emitter),
    examples: { [`${name}('abc')`]: example },
  });

export const digests = [
  digest('md5', [], '900150983cd24fb0d6963f7d28e17f72'),
  digest('sha1', ['sha'], 'a9993e364706816aba3e25717850c26c9cd0d89d'),
];

export const sha2 = defineScalar({
  name: 'sha2',
  doc: 'The SHA-2 digest of 224, 256, 384 or 512 bits, in hexadecimal. 0 means 256, and other sizes give NULL.',
  params: [BINARY, INT],
  returns: STRING,
  neverFails: true,
  scalar: (bytes: Uint8Array, bits: number) =>
    [0, 224, 256, 384, 512].includes(bits) ? crypto().hash(`sha${bits || 256}`, bytes) : null,
  emit: ([bytes], emitter, { args: [, { constant }] }) =>
    constant === 0 || constant === 256 ? emitDigest(bytes, 'sha256', emitter) : undefined,
  examples: { "left(sha2('abc', 256), 8)": 'ba7816bf' },
});

export const crc32 = defineScalar({
  name: 'crc32',
  doc: 'The CRC-32 checksum.',
  params: [BINARY],
  returns: BIGINT,
  ...TOTAL,
  scalar: (bytes: Uint8Array) => BigInt(zlib().crc32(bytes)),
  emit: ([bytes], emitter) => emitCall(emitter, crcOf, bytes, emitter.constant(crcTables())),
  examples: { "crc32('abc')": '891568578' },
});
