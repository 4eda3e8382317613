// The same values as vectors of every form and lane.
import { valueHashes } from '../../src/columnar/row-hashes.ts';
import { vectorOf } from '../../src/columnar/values.ts';
import {
  indexedVector,
  listVector,
  numberVector,
  storedChildTypes,
  structVector,
  wideVector,
  writeWide,
} from '../../src/columnar/vector.ts';
import { isBigValued } from '../../src/core/types.ts';
import { identityKey } from '../../src/core/values.ts';

function inWiderLane(random, vector, type) {
  if (vector.form !== 'number' || !isBigValued(type) || random.chance(0.6)) return vector;
  if (random.chance(0.6)) return numberVector(Float64Array.from(vector.values));
  const words = new BigInt64Array(vector.length * 2);
  for (const [row, value] of vector.values.entries()) writeWide(words, row, BigInt(value));
  return wideVector(words);
}

/** A NULL row holds the value of another row, since nothing may rely on what it holds. */
function flatOf(random, values, type) {
  const present = values.filter((value) => value !== null);
  if (present.length === 0) return vectorOf(values, type);
  const stored = values.map((value) => value ?? random.pick(present));
  const nulls =
    present.length < values.length || random.chance(0.1) ? Uint8Array.from(values, (value) => value === null) : null;
  const types = storedChildTypes(type);
  if (type.kind === 'struct') {
    const fields = types.map((own, i) =>
      anyFormOf(
        random,
        stored.map((value) => value[i]),
        own,
      ),
    );
    return structVector(values.length, fields, nulls);
  }
  if (types.length === 0) return { ...inWiderLane(random, vectorOf(stored, type), type), nulls };
  // The offsets need not start at 0.
  const before = random.pick(present);
  const offsets = new Int32Array(values.length + 1).fill(before.length);
  for (const [row, list] of stored.entries()) offsets[row + 1] = offsets[row] + list.length;
  return listVector(offsets, anyFormOf(random, [before, ...stored].flat(), types[0]), nulls);
}

let lastDictionaryId = 0;

/** `others` are values that no row has. They may be ones on which a call fails. */
export function anyFormOf(random, values, type, others = []) {
  const form = random.pick(['flat', 'flat', 'selected', 'dictionary', 'shared']);
  if (form === 'flat' || values.length === 0) return flatOf(random, values, type);
  const keyOf = form === 'selected' ? (_, row) => row : identityKey;
  const entries = new Map(random.shuffled([...values, ...others].map((value, row) => [keyOf(value, row), value])));
  const places = new Map([...entries.keys()].map((key, place) => [key, place]));
  const base = flatOf(random, [...entries.values()], type);
  const Rows =
    form === 'dictionary' ? random.pick([base.length <= 256 ? Uint8Array : Int32Array, Uint16Array]) : Int32Array;
  const rows = Rows.from(values, (value, row) => places.get(keyOf(value, row)));
  if (form !== 'shared' || (base.form !== 'text' && base.form !== 'wide')) return indexedVector(base, rows);
  return indexedVector(
    { ...base, dictionary: { id: ++lastDictionaryId, hashes: valueHashes(base, type).slice() } },
    rows,
  );
}
