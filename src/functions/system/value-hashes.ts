// Spark's own hashes of values. Each part of a value is hashed with the hash so far as its seed.

import { viewOf } from '../../columnar/select.js';
import { SqlError } from '../../core/errors.js';
import { BIGINT, type DataType, holdsMaps, INT } from '../../core/types.js';
import { bufferOf } from '../../core/value-text.js';
import type { CalendarInterval, Value } from '../../core/values.js';
import { ANY } from '../coercion.js';
import { type Argument, defineScalar } from '../definition.js';
import { murmurBytes } from './murmur.js';

import { exceedsLong, HASH_SEED, hashesOnVectors, murmurLoop } from './vector-hashes.js';
import { Word64, xxhashBytes } from './xxhash.js';
import { xxhashLoop } from './xxhash-loop.js';

const LONG = Buffer.alloc(8);
const WORD = LONG.subarray(0, 4);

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
  if (exceedsLong(type)) return signedBytes(value as bigint);
  const number = Number.isNaN(value) ? Number.NaN : Number(value) + 0;
  if (typeof value === 'bigint') LONG.writeBigInt64LE(value);
  else if (type.kind === 'double') LONG.writeDoubleLE(number);
  else if (type.kind === 'float') WORD.writeFloatLE(number);
  else WORD.writeInt32LE(number);
  return typeof value === 'bigint' || type.kind === 'double' ? LONG : WORD;
}

/** Calls `add` with the bytes of each part that is not NULL. */
function forEachPart(value: Value, type: DataType, add: (bytes: Buffer) => void): void {
  if (value === null) return;
  if (type.kind === 'array') for (const item of value as Value[]) forEachPart(item, type.element, add);
  else if (type.kind === 'struct')
    for (const [i, item] of (value as Value[]).entries()) forEachPart(item, type.fields[i].type, add);
  else if (type.kind === 'calendarInterval')
    for (const part of (value as CalendarInterval).toReversed()) add(bytesOf(part, type));
  else add(bytesOf(value, type));
}

const running = new Word64();
const restarted = () => running.set(0, HASH_SEED);
const addToRunning = (bytes: Buffer) => xxhashBytes(running, viewOf(bytes), 0, bytes.length);

/** The result is valid until the next call. */
export function xxhashOf(values: readonly Value[], args: readonly Argument[]): Word64 {
  restarted();
  for (let i = 0; i < values.length; i++) forEachPart(values[i], args[i].type, addToRunning);
  return running;
}

const hashing = (type: DataType) =>
  ({
    params: [ANY],
    rest: ANY,
    returns(args: readonly Argument[]) {
      if (!args.some((arg) => holdsMaps(arg.type))) return type;
      throw new SqlError(
        'DATATYPE_MISMATCH.HASH_MAP_TYPE',
        'Equal maps could get different hashes, so maps are refused.',
      );
    },
    nullable: 'never',
    neverFails: true,
    seesNulls: true,
  }) as const;

export const hash = defineScalar({
  name: 'hash',
  doc: 'The 32-bit Murmur3 hash that Spark gives the arguments.',
  ...hashing(INT),
  bind:
    ({ args }) =>
    (...values: Value[]) => {
      let result = HASH_SEED;
      for (let i = 0; i < values.length; i++)
        forEachPart(values[i], args[i].type, (bytes) => (result = murmurBytes(viewOf(bytes), 0, bytes.length, result)));
      return result;
    },
  bindVector: (call) => hashesOnVectors(murmurLoop, call),
  examples: { "hash('ash', 7)": '-1069126655' },
});

export const xxhash64 = defineScalar({
  name: 'xxhash64',
  doc: 'The 64-bit xxHash that Spark gives the arguments.',
  ...hashing(BIGINT),
  bind:
    ({ args }) =>
    (...values: Value[]) =>
      xxhashOf(values, args).toSigned(),
  bindVector: (call) => hashesOnVectors(xxhashLoop, call),
  examples: { "xxhash64('ash', 7)": '6523132633155083509' },
});
