// Digests of bytes, and Spark's own hashes of values.
import { SqlError } from '../../core/errors.js';
import { lazyRequire } from '../../core/lazy-require.js';
import { BIGINT, BINARY, containsType, type DataType, INT, STRING } from '../../core/types.js';
import { bufferOf } from '../../core/value-text.js';
import type { CalendarInterval, Value } from '../../core/values.js';
import { ANY } from '../coercion.js';
import { defineScalar, TOTAL } from '../definition.js';
import { murmurBytes } from './murmur.js';
import { xxhash64 } from './xxhash.js';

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
  examples: { "left(sha2('abc', 256), 8)": 'ba7816bf' },
});

export const crc32 = defineScalar({
  name: 'crc32',
  doc: 'The CRC-32 checksum.',
  params: [BINARY],
  returns: BIGINT,
  ...TOTAL,
  scalar: (bytes: Uint8Array) => BigInt(zlib().crc32(bytes)),
  examples: { "crc32('abc')": '891568578' },
});

const LONG = Buffer.alloc(8);
const WORD = LONG.subarray(0, 4);
const MAX_LONG_DIGITS = 18;

/** As Java's BigInteger gives them: big-endian, and as few as hold the sign. */
function signedBytes(value: bigint): Buffer {
  let bits = 8;
  while (BigInt.asIntN(bits, value) !== value) bits += 8;
  return Buffer.from(
    BigInt.asUintN(bits, value)
      .toString(16)
      .padStart(bits / 4, '0'),
    'hex',
  );
}

/** The result is valid until the next call. */
function bytesOf(value: Value, type: DataType): Buffer {
  if (typeof value === 'string') return Buffer.from(value);
  if (value instanceof Uint8Array) return bufferOf(value);
  if (type.kind === 'decimal' && type.precision > MAX_LONG_DIGITS) return signedBytes(value as bigint);
  const number = Number.isNaN(value) ? Number.NaN : Number(value) + 0;
  if (typeof value === 'bigint') LONG.writeBigInt64LE(value);
  else if (type.kind === 'double') LONG.writeDoubleLE(number);
  else if (type.kind === 'float') WORD.writeFloatLE(number);
  else WORD.writeInt32LE(number);
  return typeof value === 'bigint' || type.kind === 'double' ? LONG : WORD;
}

function valueHash<H extends number | bigint>(
  name: string,
  type: DataType,
  seed: H,
  hashBytes: (bytes: Buffer, seed: H) => H,
  doc: string,
  example: string,
) {
  function add(hash: H, value: Value, type: DataType): H {
    if (value === null) return hash;
    if (type.kind === 'array') return (value as Value[]).reduce<H>((sum, item) => add(sum, item, type.element), hash);
    if (type.kind === 'struct')
      return (value as Value[]).reduce<H>((sum, item, i) => add(sum, item, type.fields[i].type), hash);
    if (type.kind !== 'calendarInterval') return hashBytes(bytesOf(value, type), hash);
    const [months, days, micros] = value as CalendarInterval;
    return add(add(add(hash, micros, BIGINT), days, INT), months, INT);
  }
  return defineScalar({
    name,
    doc,
    params: [ANY],
    rest: ANY,
    returns(args) {
      if (!args.some((arg) => containsType(arg.type, ({ kind }) => kind === 'map'))) return type;
      throw new SqlError(
        'DATATYPE_MISMATCH.HASH_MAP_TYPE',
        'Equal maps could get different hashes, so maps are refused.',
      );
    },
    nullable: 'never',
    neverFails: true,
    seesNulls: true,
    bind:
      ({ args }) =>
      (...values: Value[]) =>
        values.reduce<H>((hash, value, i) => add(hash, value, args[i].type), seed),
    examples: { [`${name}('ash', 7)`]: example },
  });
}

export const valueHashes = [
  valueHash<number>(
    'hash',
    INT,
    42,
    murmurBytes,
    'The 32-bit Murmur3 hash that Spark gives the arguments.',
    '-1069126655',
  ),
  valueHash<bigint>(
    'xxhash64',
    BIGINT,
    42n,
    xxhash64,
    'The 64-bit xxHash that Spark gives the arguments.',
    '6523132633155083509',
  ),
];
