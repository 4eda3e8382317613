// Implementations on vectors of the functions that look into JSON without a schema. Each document is read once.

import { scratch } from '../../columnar/allocator.js';
import { newOffsets } from '../../columnar/lists.js';
import { newFlags, unlessEmpty } from '../../columnar/null-flags.js';
import { inSlices } from '../../columnar/slices.js';
import { TextBuilder, viewOfText } from '../../columnar/text-builder.js';
import type { TextVector, Vector } from '../../columnar/vector.js';
import { listVector, numberVector } from '../../columnar/vector.js';
import type { VectorContext, VectorImplementation } from '../definition.js';
import type { JsonTape } from './json-tape.js';
import { JsonRows } from './json-tape.js';
import { ARRAY, NO_TOKEN, NULL_WORD, OBJECT, TOKEN_WORDS } from './json-tokens.js';

export const EVERY_ELEMENT = Symbol('[*]');
export type PathStep = string | number | typeof EVERY_ELEMENT;

/** A step to a member has its name. Otherwise it is to the element at an index, or with an index of -1 to every element. */
type TapeStep = Readonly<{ name: DataView | undefined; index: number }>;

/** `find` gives a token, which is written without quotes unless there is a `write`. */
type Lookup = Readonly<{
  find(tape: JsonTape, root: number): number;
  write: ((tape: JsonTape, token: number, out: TextBuilder) => void) | undefined;
}>;

/** The token that the steps from `first` on lead to. At a wildcard it is the array, if one of its elements has a match. */
function follow(tape: JsonTape, token: number, steps: readonly TapeStep[], first: number): number {
  if (first === steps.length) return token;
  const { name, index } = steps[first];
  if (tape.kindOf(token) !== (name ? OBJECT : ARRAY)) return NO_TOKEN;
  if (name) {
    for (
      let value = tape.member(token, name);
      value !== NO_TOKEN;
      value = tape.member(token, name, tape.after(value))
    ) {
      const found = tape.kindOf(value) === NULL_WORD ? NO_TOKEN : follow(tape, value, steps, first + 1);
      if (found !== NO_TOKEN) return found;
    }
    return NO_TOKEN;
  }
  for (let item = token + TOKEN_WORDS, i = 0; item < tape.after(token); item = tape.after(item), i++) {
    if (i === index) return follow(tape, item, steps, first + 1);
    if (index < 0 && follow(tape, item, steps, first + 1) !== NO_TOKEN) return token;
  }
  return NO_TOKEN;
}

function writeMatches(tape: JsonTape, array: number, steps: readonly TapeStep[], wildcard: number, out: TextBuilder) {
  const start = out.size;
  let count = 0;
  let found = NO_TOKEN;
  for (let item = array + TOKEN_WORDS; item < tape.after(array); item = tape.after(item)) {
    const match = follow(tape, item, steps, wildcard + 1);
    if (match === NO_TOKEN) continue;
    out.appendString(count++ === 0 ? '[' : ',');
    tape.write(out, match);
    found = match;
  }
  out.appendString(']');
  // Spark gives a single match without brackets, unless the wildcard comes right after an index.
  if (count > 1 || (wildcard > 0 && !steps[wildcard - 1].name)) return;
  out.size = start;
  tape.write(out, found);
}

/** Undefined for a path with several wildcards. */
export function pathLookup(path: readonly PathStep[] | undefined): Lookup | undefined {
  if (!path) return { find: () => NO_TOKEN, write: undefined };
  const wildcard = path.indexOf(EVERY_ELEMENT);
  if (wildcard !== path.lastIndexOf(EVERY_ELEMENT)) return undefined;
  const steps = path.map((step) => ({
    name: typeof step === 'string' ? viewOfText(step) : undefined,
    index: typeof step === 'number' ? step : -1,
  }));
  return {
    find: (tape, root) => follow(tape, root, steps, 0),
    write: wildcard < 0 ? undefined : (tape, array, out) => writeMatches(tape, array, steps, wildcard, out),
  };
}

/** For `json_tuple`: of the members with this name, the last that is not null. */
export function memberLookup(key: string): Lookup {
  const name = viewOfText(key);
  function find(tape: JsonTape, root: number): number {
    let found = NO_TOKEN;
    if (tape.kindOf(root) === OBJECT)
      for (let value = tape.member(root, name); value !== NO_TOKEN; value = tape.member(root, name, tape.after(value)))
        if (tape.kindOf(value) !== NULL_WORD) found = value;
    return found;
  }
  return { find, write: undefined };
}

/** `token` is what was found in documents of the tape's `shape`. */
type Output = { lookup: Lookup; out: TextBuilder; nulls: Uint8Array; shape: number; token: number };

function lookUpRows(start: number, end: number, _: number, documents: JsonRows, outputs: readonly Output[]): number {
  const { tape } = documents;
  for (let row = start; row < end; row++) {
    const root = documents.read(row);
    for (let i = 0; i < outputs.length; i++) {
      const output = outputs[i];
      const { lookup, out } = output;
      if (root !== NO_TOKEN && output.shape !== tape.shape) {
        output.token = lookup.find(tape, root);
        output.shape = tape.shape;
      }
      if (root === NO_TOKEN || output.token === NO_TOKEN) output.nulls[row] = 1;
      else if (lookup.write) lookup.write(tape, output.token, out);
      else tape.writeUnquoted(out, output.token);
      out.endValue();
    }
  }
  return 0;
}

/** A vector of text for each lookup. */
export function lookedUp(texts: Vector, lookups: readonly Lookup[], context: VectorContext): TextVector[] {
  const { length } = texts;
  const outputs = lookups.map((lookup) => ({
    lookup,
    out: new TextBuilder(context, length),
    nulls: newFlags(length),
    shape: -1,
    token: NO_TOKEN,
  }));
  inSlices(lookUpRows, length, new JsonRows(texts, context), outputs);
  return outputs.map(({ out, nulls }) => out.finish(unlessEmpty(nulls)));
}

export const jsonArrayLengths: VectorImplementation = ([texts], rowCount, context) => {
  const documents = new JsonRows(texts, context);
  const { tape } = documents;
  const lengths = scratch.allocate(Int32Array, rowCount).fill(0);
  const nulls = newFlags(rowCount);
  for (let row = 0; row < rowCount; row++) {
    const root = documents.read(row);
    if (root === NO_TOKEN || tape.kindOf(root) !== ARRAY) nulls[row] = 1;
    else for (let item = root + TOKEN_WORDS; item < tape.after(root); item = tape.after(item)) lengths[row]++;
  }
  return numberVector(lengths, unlessEmpty(nulls));
};

export const jsonKeyLists: VectorImplementation = ([texts], rowCount, context) => {
  const documents = new JsonRows(texts, context);
  const { tape } = documents;
  const keys = new TextBuilder(context, rowCount * 4);
  const offsets = newOffsets(rowCount);
  const nulls = newFlags(rowCount);
  for (let row = 0; row < rowCount; row++) {
    const root = documents.read(row);
    if (root === NO_TOKEN || tape.kindOf(root) !== OBJECT) nulls[row] = 1;
    else
      for (let key = root + TOKEN_WORDS; key < tape.after(root); key = tape.after(key + TOKEN_WORDS)) {
        tape.writeUnquoted(keys, key);
        keys.endValue();
      }
    offsets[row + 1] = keys.length;
  }
  return listVector(offsets, keys.finish(), unlessEmpty(nulls));
};
