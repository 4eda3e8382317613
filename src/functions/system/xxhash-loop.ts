// XXH64 over many values. V8 compiles bigints that are cut to 64 bits, and that go from one BigUint64Array to another,
// to the processor's own integers. That pays only once a loop is hot, so single values use xxhash.ts.

import { copyWords } from '../../columnar/select.js';
import type { Code } from '../../core/code.js';
import { compile, integer, joined, js } from '../../core/code.js';
import { once } from '../../core/once.js';
import type { HashLoop } from './vector-hashes.js';
import { Word64, xxhashBytes } from './xxhash.js';

const STRIPE_BYTES = 32;
const MAX_COPIED_BYTES = 256;

/** The hash, the four lanes of a long value, and one more word. */
const state = new BigUint64Array(6);
const stateWords = new Int32Array(state.buffer);
const TERM = 5;
const input = new BigUint64Array(MAX_COPIED_BYTES / 8);
const inputView = new DataView(input.buffer);
const running = new Word64();

const wrap = (value: Code) => js`BigInt.asUintN(64, ${value})`;
const PRIMES = [
  js``,
  js`0x9e3779b185ebca87n`,
  js`0xc2b2ae3d27d4eb4fn`,
  js`0x165667b19e3779f9n`,
  js`0x85ebca77c2b2ae63n`,
  js`0x27d4eb2f165667c5n`,
];
const times = (value: Code, prime: number) => wrap(js`${value} * ${PRIMES[prime]}`);
const shifted = (value: Code, bits: number) => wrap(js`${wrap(value)} >> ${integer(bits)}n`);
const rotated = (value: Code, bits: number) =>
  wrap(js`${wrap(js`${value} << ${integer(bits)}n`)} | ${shifted(value, 64 - bits)}`);
const scrambled = (value: Code) => times(rotated(times(value, 2), 31), 1);
const hash = js`state[0]`;
const term = js`state[${integer(TERM)}]`;

/** Each step ends by storing the hash, so that no bigint lives from one statement to the next. */
const mixIn = (value: Code, bits: number, prime: number, added: Code) => js`${hash} = ${wrap(js`${hash} ^ ${value}`)};
  ${hash} = ${wrap(js`${times(rotated(hash, bits), prime)} + ${added}`)};`;
const setTerm = (word: Code) => js`words[${integer(TERM * 2)}] = ${word}; words[${integer(TERM * 2 + 1)}] = 0;`;

const LANES = [
  { start: js`${PRIMES[1]} + ${PRIMES[2]}`, bits: 1 },
  { start: PRIMES[2], bits: 7 },
  { start: js`0n`, bits: 12 },
  { start: js`0n - ${PRIMES[1]}`, bits: 18 },
].map((lane, i) => ({ ...lane, own: js`state[${integer(i + 1)}]`, offset: integer(i) }));

type HashInput = (
  state: BigUint64Array,
  words: Int32Array,
  input: BigUint64Array,
  view: DataView,
  length: number,
) => void;

const hashInputOf = once(() =>
  compile<HashInput>(js`function xxhashInput(state, words, input, view, length) {
    let at = 0;
    if (length >= ${integer(STRIPE_BYTES)}) {
      ${LANES.map(({ own, start }) => js`${own} = ${wrap(js`${hash} + ${start}`)};`)}
      for (; at + ${integer(STRIPE_BYTES)} <= length; at += ${integer(STRIPE_BYTES)}) {
        ${LANES.map(({ own, offset }) => js`${own} = ${wrap(js`${own} + ${times(js`input[(at >> 3) + ${offset}]`, 2)}`)}; ${own} = ${times(rotated(own, 31), 1)};`)}
      }
      ${hash} = ${wrap(
        joined(
          LANES.map(({ own, bits }) => rotated(own, bits)),
          js` + `,
        ),
      )};
      ${LANES.map(({ own }) => js`${hash} = ${wrap(js`${times(js`(${hash} ^ ${scrambled(own)})`, 1)} + ${PRIMES[4]}`)};`)}
    } else ${hash} = ${wrap(js`${hash} + ${PRIMES[5]}`)};
    ${setTerm(js`length`)}
    ${hash} = ${wrap(js`${hash} + ${term}`)};
    for (; at + 8 <= length; at += 8) { ${mixIn(scrambled(js`input[at >> 3]`), 27, 1, PRIMES[4])} }
    for (; at + 4 <= length; at += 4) { ${setTerm(js`view.getInt32(at, true)`)} ${mixIn(times(term, 1), 23, 2, PRIMES[3])} }
    for (; at < length; at++) { ${setTerm(js`view.getUint8(at)`)} ${mixIn(times(term, 5), 11, 1, js`0n`)} }
    ${hash} = ${times(js`(${hash} ^ ${shifted(hash, 33)})`, 2)};
    ${hash} = ${times(js`(${hash} ^ ${shifted(hash, 29)})`, 3)};
    ${hash} = ${wrap(js`${hash} ^ ${shifted(hash, 32)}`)};
  }`),
);

export const xxhashLoop: HashLoop = (start, end, _, view, offsets, places, owners, seeds) => {
  const hashInput = hashInputOf();
  for (let i = start; i < end; i++) {
    const from = offsets[places[i]];
    const to = offsets[places[i] + 1];
    const at = owners[i] * 2;
    if (to - from > MAX_COPIED_BYTES) {
      xxhashBytes(running.set(seeds[at + 1], seeds[at]), view, from, to);
      seeds[at] = running.low;
      seeds[at + 1] = running.high;
      continue;
    }
    copyWords(view, from, to, inputView, 0);
    stateWords[0] = seeds[at];
    stateWords[1] = seeds[at + 1];
    hashInput(state, stateWords, input, inputView, to - from);
    seeds[at] = stateWords[0];
    seeds[at + 1] = stateWords[1];
  }
  return 0;
};
