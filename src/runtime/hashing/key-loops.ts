// The loops of a key table, generated for each number of words in a key.
import { forEachIndex, uniform } from '../../columnar/loops.js';
import type { SliceLoop } from '../../columnar/slices.js';
import type { Code } from '../../core/code.js';
import { compile, integer, joined, js } from '../../core/code.js';

/**
 * 'ascending': keys of one word have arrived in order, so a new key is one that differs from the last. It has no slots.
 * 'direct': the keys span small ranges, and each possible key has a slot of its own.
 * 'hashed': open addressing. A slot also holds a short key, so that a lookup touches one place in memory, or the hash
 * of a longer one, which keeps the slots small.
 */
export type Lookup = 'ascending' | 'direct' | 'hashed';

export type Action = 'add' | 'find';

/** `ranges` has each word's first value and count, and `size` the table's. It stops with -1 at a key that it cannot hold. */
type Loop = SliceLoop<
  [
    keys: readonly Int32Array[],
    slots: Int32Array,
    ranges: Int32Array,
    size: Int32Array,
    words: readonly Int32Array[],
    ids: Int32Array,
  ]
>;

/** Writes code once for each word of the key. */
type EachWord = (write: (j: Code) => Code) => Code[];

/** Slots beyond this many words do not fit the processor's nearest caches. */
const MIN_PREFETCHED_WORDS = 1 << 16;

/** Longer keys are too rare to repay the compiling of a loop that is written four times. */
const MAX_UNROLLED_WORDS = 2;

export const slotsHoldKeys = (wordCount: number) => wordCount <= 2;
export const wordsPerSlot = (wordCount: number) => (slotsHoldKeys(wordCount) ? wordCount + 1 : 2);

const appendKey = (each: EachWord) => js`id = size++; ${each((j) => js`keys${j}[id] = word${j};`)}`;

const ASCENDING = js`let last = size > 0 ? keys0[size - 1] : words0[start], isFirst = size === 0;
  for (; row < end && words0[row] >= last; row++) {
    size = (size + ((isFirst || words0[row] > last) | 0)) | 0;
    keys0[size - 1] = last = words0[row];
    ids[row] = size - 1;
    isFirst = false;
  }`;

function directLoop(action: Action, each: EachWord, wordCount: number): Code {
  // A key outside the ranges only jumps. V8 would discard the compiled loop at any code there, which has not run yet.
  const body = js`let id = -1;
    found: {
      let slot = 0;
      ${each(
        (j) => js`const word${j} = words${j}[i], offset${j} = (word${j} - first${j}) | 0;
          if (offset${j} >>> 0 >= count${j} >>> 0) break ${action === 'find' ? js`found` : js`rows`};
          slot = (Math.imul(slot, count${j}) + offset${j}) | 0;`,
      )}
      id = (slots[slot] - 1) | 0;
      ${action === 'add' ? js`if (id < 0) { ${appendKey(each)} slots[slot] = size; }` : js``}
    }
    ids[i] = id;`;
  const isShared = wordCount <= MAX_UNROLLED_WORDS;
  return js`${each((j) => js`const first${j} = ranges[${j} * 2], count${j} = ranges[${j} * 2 + 1];`)}
    rows: {
      ${isShared ? forEachIndex(body) : js`for (let i = start; i < end; i++) { ${body} }`}
      row = end;
    }`;
}

function hashedLoop(action: Action, each: EachWord, stride: Code): Code {
  const firstSlot = js`let slot = 0;
    ${each((j) => js`const word${j} = words${j}[row]; slot = Math.imul((slot ^ (slot >>> 15)) + word${j}, 0x9e3779b1);`)}
    slot = (slot >>> shift) | 0;`;
  const difference = joined(
    each((j) => js`(slots[(at + ${j} + 1) | 0] ^ word${j})`),
    js` | `,
  );
  const storeKey = each((j) => js`slots[(at + ${j} + 1) | 0] = word${j};`);

  // The first loop only reads each row's slot. No read waits for another, so their cache misses overlap.
  return js`const mask = (slots.length / ${stride} - 1) | 0, shift = Math.clz32(mask);
    let prefetched = 0;
    const prefetchEnd = slots.length >= ${integer(MIN_PREFETCHED_WORDS)} ? end : start + 1;
    for (let row = start; row < prefetchEnd; row++) { ${firstSlot} prefetched |= slots[Math.imul(slot, ${stride})]; }
    tableSize[0] = prefetched;
    for (; row < end; row++) {
      ${firstSlot}
      let at, id;
      do {
        at = Math.imul(slot, ${stride});
        id = slots[at] - 1;
        slot = (slot + 1) & mask;
      } while (id >= 0 && (${difference}) !== 0);
      ${action === 'add' ? js`if (id < 0) { ${appendKey(each)} slots[at] = size; ${storeKey} }` : js``}
      ids[row] = id;
    }`;
}

/** The first loop leaves each row's hash in `ids`, and reads its slot ahead. */
function longKeyLoop(action: Action, each: EachWord): Code {
  const differs = joined(
    each((j) => js`keys${j}[id] !== words${j}[row]`),
    js` || `,
  );
  const addIfNew = js`if (id < 0) {
    id = size++; ${each((j) => js`keys${j}[id] = words${j}[row];`)}
    slots[at] = size; slots[at + 1] = hash;
  }`;
  return js`const mask = (slots.length - 2) | 0, shift = Math.clz32(mask);
    let prefetched = 0;
    for (let row = start; row < end; row++) {
      let hash = 0;
      ${each((j) => js`hash = Math.imul((hash ^ (hash >>> 15)) + words${j}[row], 0x9e3779b1);`)}
      ids[row] = hash;
      prefetched |= slots[(hash >>> shift) & mask];
    }
    tableSize[0] = prefetched;
    for (; row < end; row++) {
      const hash = ids[row];
      let at = (((hash >>> shift) & mask) - 2) | 0, id;
      do {
        at = (at + 2) & mask;
        id = slots[at] - 1;
      } while (id >= 0 && (slots[at + 1] !== hash || ${differs}));
      ${action === 'add' ? addIfNew : js``}
      ids[row] = id;
    }`;
}

function sourceOf(action: Action, lookup: Lookup, wordCount: number): Code {
  const each: EachWord = (write) => Array.from({ length: wordCount }, (_, j) => write(integer(j)));
  const loops = {
    ascending: () => ASCENDING,
    direct: () => directLoop(action, each, wordCount),
    hashed: () =>
      slotsHoldKeys(wordCount) ? hashedLoop(action, each, integer(wordsPerSlot(wordCount))) : longKeyLoop(action, each),
  };
  return js`function locateKeys(start, end, _, keys, slots, ranges, tableSize, words, ids) {
    ${each((j) => js`const words${j} = words[${j}], keys${j} = keys[${j}];`)}
    let size = tableSize[0], row = start;
    ${loops[lookup]()}
    tableSize[0] = size;
    return (row - end) >> 31;
  }`;
}

const REHEARSED_KEYS = 16;
/** V8 takes no notes during a function's first calls. */
const REHEARSALS = 2;

/**
 * V8 discards compiled code that reaches a branch which has not run yet, such as that for a new key once a few groups
 * have all been seen. So a loop starts with some keys that are new, and then meets them again.
 */
function rehearse(loop: Loop, wordCount: number): void {
  const arrayPerWord = () => uniform(Array.from({ length: wordCount }, () => new Int32Array(REHEARSED_KEYS)));
  const words = arrayPerWord();
  words[0].set([...words[0].keys()]);
  const ranges = Int32Array.from(words.flatMap((_, j) => [0, j === 0 ? REHEARSED_KEYS : 1]));
  const ids = new Int32Array(REHEARSED_KEYS);
  for (let i = 0; i < REHEARSALS; i++) {
    const slots = new Int32Array(REHEARSED_KEYS * 4 * wordsPerSlot(wordCount));
    const table = [arrayPerWord(), slots, ranges, new Int32Array(1)] as const;
    loop(0, REHEARSED_KEYS, 0, ...table, words, ids);
    loop(0, REHEARSED_KEYS, 0, ...table, words, ids);
  }
}

const loops = new Map<string, Loop>();

export function keyLoopFor(action: Action, lookup: Lookup, wordCount: number): Loop {
  const variant = `${action} ${lookup} ${wordCount}`;
  if (!loops.has(variant)) {
    loops.set(variant, compile(sourceOf(action, lookup, wordCount)));
    rehearse(loops.get(variant)!, wordCount);
  }
  return loops.get(variant)!;
}
