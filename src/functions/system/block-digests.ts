// MD5, SHA-1, SHA-256 and CRC-32 of short values, for which a call into Node takes several times as long as the digest.

import { copyWords } from '../../columnar/select.js';
import type { TextBuilder } from '../../columnar/text-builder.js';
import { compile, integer, js } from '../../core/code.js';
import { once } from '../../core/once.js';
import type { Emitter, Operand } from '../code.js';
import { emitWritten } from '../code.js';
import { LOWER_HEX, writeHex } from '../formats/byte-codes.js';

/** From this length on, Node's own digests are quicker. */
const MAX_OWN_BYTES = 247;
const BLOCK_BYTES = 64;

const padded = new DataView(new ArrayBuffer(MAX_OWN_BYTES + 9));
const words = new Int32Array(80);
const state = new Int32Array(8);
const digest = new DataView(new ArrayBuffer(32));

const rotateLeft = (word: number, bits: number) => (word << bits) | (word >>> (32 - bits));
/** The first 32 bits after the point. */
const fractionBits = (value: number) => ((value % 1) * 2 ** 32) | 0;

const PRIMES = Array.from({ length: 310 }, (_, i) => i + 2).filter((n) =>
  [2, 3, 5, 7, 11, 13, 17].every((divisor) => n === divisor || n % divisor !== 0),
);
const MD5_TERMS = Int32Array.from({ length: 64 }, (_, i) => fractionBits(Math.abs(Math.sin(i + 1))));
const MD5_ROTATIONS = [7, 12, 17, 22, 5, 9, 14, 20, 4, 11, 16, 23, 6, 10, 15, 21];
const SHA256_TERMS = Int32Array.from(PRIMES, (prime) => fractionBits(Math.cbrt(prime)));

type Compress = (block: DataView, at: number, state: Int32Array) => void;

/** MD5's rounds differ only in constants, and written out they take half the time of a loop. */
const md5Compress = once(() => {
  const names = [js`a`, js`b`, js`c`, js`d`];
  const rounds = Array.from(MD5_TERMS, (term, i) => {
    const [a, b, c, d] = names.map((_, place) => names[(place - i) & 3]);
    const mixed = [
      js`${d} ^ (${b} & (${c} ^ ${d}))`,
      js`${c} ^ (${d} & (${b} ^ ${c}))`,
      js`${b} ^ ${c} ^ ${d}`,
      js`${c} ^ (${b} | ~${d})`,
    ];
    const word = [i, 5 * i + 1, 3 * i + 5, 7 * i][i >> 4] & 15;
    const bits = MD5_ROTATIONS[(i >> 4) * 4 + (i & 3)];
    return js`${a} = (${a} + w${integer(word)} + ${integer(term)} + (${mixed[i >> 4]})) | 0;
      ${a} = (((${a} << ${integer(bits)}) | (${a} >>> ${integer(32 - bits)})) + ${b}) | 0;`;
  });
  const loads = Array.from(
    { length: 16 },
    (_, i) => js`const w${integer(i)} = block.getInt32(at + ${integer(i * 4)}, true);`,
  );
  return compile<Compress>(js`function compressMd5(block, at, state) {
    ${loads}
    let a = state[0], b = state[1], c = state[2], d = state[3];
    ${rounds}
    state[0] += a; state[1] += b; state[2] += c; state[3] += d;
  }`);
});

function compressSha1(block: DataView, at: number): void {
  for (let i = 0; i < 16; i++) words[i] = block.getInt32(at + i * 4);
  for (let i = 16; i < 80; i++) words[i] = rotateLeft(words[i - 3] ^ words[i - 8] ^ words[i - 14] ^ words[i - 16], 1);
  let a = state[0];
  let b = state[1];
  let c = state[2];
  let d = state[3];
  let e = state[4];
  for (let i = 0; i < 80; i++) {
    let mixed: number;
    if (i < 20) mixed = ((d ^ (b & (c ^ d))) + 0x5a827999) | 0;
    else if (i < 40) mixed = ((b ^ c ^ d) + 0x6ed9eba1) | 0;
    else if (i < 60) mixed = (((b & c) | (d & (b | c))) + (0x8f1bbcdc | 0)) | 0;
    else mixed = ((b ^ c ^ d) + (0xca62c1d6 | 0)) | 0;
    const next = (rotateLeft(a, 5) + mixed + e + words[i]) | 0;
    e = d;
    d = c;
    c = rotateLeft(b, 30);
    b = a;
    a = next;
  }
  state[0] += a;
  state[1] += b;
  state[2] += c;
  state[3] += d;
  state[4] += e;
}

function compressSha256(block: DataView, at: number): void {
  for (let i = 0; i < 16; i++) words[i] = block.getInt32(at + i * 4);
  for (let i = 16; i < 64; i++) {
    const early = words[i - 15];
    const late = words[i - 2];
    const first = rotateLeft(early, 25) ^ rotateLeft(early, 14) ^ (early >>> 3);
    words[i] = words[i - 16] + first + words[i - 7] + (rotateLeft(late, 15) ^ rotateLeft(late, 13) ^ (late >>> 10));
  }
  let a = state[0];
  let b = state[1];
  let c = state[2];
  let d = state[3];
  let e = state[4];
  let f = state[5];
  let g = state[6];
  let h = state[7];
  for (let i = 0; i < 64; i++) {
    const spread = rotateLeft(e, 26) ^ rotateLeft(e, 21) ^ rotateLeft(e, 7);
    const sum = (h + spread + (g ^ (e & (f ^ g))) + SHA256_TERMS[i] + words[i]) | 0;
    const next = (sum + (rotateLeft(a, 30) ^ rotateLeft(a, 19) ^ rotateLeft(a, 10)) + ((a & b) | (c & (a | b)))) | 0;
    h = g;
    g = f;
    f = e;
    e = (d + sum) | 0;
    d = c;
    c = b;
    b = a;
    a = next;
  }
  state[0] += a;
  state[1] += b;
  state[2] += c;
  state[3] += d;
  state[4] += e;
  state[5] += f;
  state[6] += g;
  state[7] += h;
}

export type Algorithm = Readonly<{
  name: string;
  initial: Int32Array;
  compress: () => Compress;
  isLittleEndian: boolean;
}>;

const SHA1_INITIAL = Int32Array.of(0x67452301, 0xefcdab89, 0x98badcfe, 0x10325476, 0xc3d2e1f0);
const SHA256_INITIAL = Int32Array.from(PRIMES.slice(0, 8), (prime) => fractionBits(Math.sqrt(prime)));

const ALGORITHMS: readonly Algorithm[] = [
  { name: 'md5', initial: SHA1_INITIAL.slice(0, 4), compress: md5Compress, isLittleEndian: true },
  { name: 'sha1', initial: SHA1_INITIAL, compress: () => compressSha1, isLittleEndian: false },
  { name: 'sha256', initial: SHA256_INITIAL, compress: () => compressSha256, isLittleEndian: false },
];

function writeDigest(out: TextBuilder, bytes: DataView, start: number, end: number, algorithm: Algorithm): boolean {
  const length = end - start;
  if (length > MAX_OWN_BYTES) return false;
  const { initial, isLittleEndian } = algorithm;
  const size = (length + 8 + BLOCK_BYTES) & -BLOCK_BYTES;
  for (let at = length & -4; at < size; at += 4) padded.setInt32(at, 0);
  copyWords(bytes, start, end, padded, 0);
  padded.setUint8(length, 0x80);
  padded.setInt32(isLittleEndian ? size - 8 : size - 4, length * 8, isLittleEndian);
  for (let i = 0; i < initial.length; i++) state[i] = initial[i];
  const compress = algorithm.compress();
  for (let at = 0; at < size; at += BLOCK_BYTES) compress(padded, at, state);
  for (let i = 0; i < initial.length; i++) digest.setInt32(i * 4, state[i], isLittleEndian);
  writeHex(out, digest, 0, initial.length * 4, LOWER_HEX);
  return true;
}

export function emitDigest(bytes: Operand, name: string, emitter: Emitter): Operand | undefined {
  const algorithm = ALGORITHMS.find((own) => own.name === name);
  return algorithm && emitWritten(emitter, writeDigest, bytes, emitter.constant(algorithm));
}

/** Four tables, for the four bytes of a word. */
export const crcTables = once(() => {
  const tables = new Int32Array(1024);
  for (let i = 0; i < tables.length; i++) {
    let crc = i < 256 ? i : tables[i - 256];
    for (let round = 0; round < 8; round++) crc = (crc >>> 1) ^ (crc & 1 ? 0xedb88320 : 0);
    tables[i] = crc;
  }
  return tables;
});

export function crcOf(bytes: DataView, start: number, end: number, tables: Int32Array): number {
  let crc = -1;
  let at = start;
  for (; at + 4 <= end; at += 4) {
    const word = crc ^ bytes.getInt32(at, true);
    crc =
      tables[768 + (word & 255)] ^
      tables[512 + ((word >> 8) & 255)] ^
      tables[256 + ((word >> 16) & 255)] ^
      tables[word >>> 24];
  }
  for (; at < end; at++) crc = tables[(crc ^ bytes.getUint8(at)) & 255] ^ (crc >>> 8);
  return ~crc >>> 0;
}
