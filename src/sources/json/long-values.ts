// From a long array or object to a vector of one row, a run of members at a time, so that it is never on the heap whole.
import { arena } from '../../columnar/allocator.js';
import { concatFlat } from '../../columnar/concat.js';
import { sequence, take } from '../../columnar/select.js';
import { addTexts, createTextSet } from '../../columnar/text-set.js';
import { vectorOf } from '../../columnar/values.js';
import { type FlatVector, listVector, structVector, type TextVector, textVector } from '../../columnar/vector.js';
import { type Json, JsonObject } from '../../core/json-reader.js';
import { type DataType, STRING, type StructType } from '../../core/types.js';
import type { Value } from '../../core/values.js';
import { plainBytes } from '../../core/zstd.js';
import {
  elementConverter,
  type JsonRules,
  jsonConverter,
  memberMatcher,
} from '../../functions/formats/json-conversion.js';
import { type LazyJson, LongJson, type Member } from './long-json.js';
import { jsonAsWritten } from './values.js';

function* textParts(long: LongJson): Iterable<Buffer> {
  let separator = '';
  yield Buffer.from(long.isObject ? '{' : '[');
  for (const members of long.memberRuns()) {
    if (members.length === 0) continue;
    const texts = members.map(([name, value]) => {
      const label = long.isObject ? `${JSON.stringify(name)}:` : '';
      return value instanceof LongJson ? label : label + jsonAsWritten(value);
    });
    yield Buffer.from(separator + texts.join(','));
    const [, last] = members.at(-1)!;
    if (last instanceof LongJson) yield* textParts(last);
    separator = ',';
  }
  yield Buffer.from(long.isObject ? '}' : ']');
}

function asText(long: LongJson): FlatVector {
  // Without its spaces the text is rarely longer than it was.
  let bytes = Buffer.allocUnsafeSlow(long.end - long.start);
  let length = 0;
  for (const part of textParts(long)) {
    if (length + part.length > bytes.length) bytes = Buffer.concat([bytes], Math.ceil((length + part.length) * 1.25));
    length += part.copy(bytes, length);
  }
  return textVector(Int32Array.of(0, length), plainBytes(bytes.subarray(0, length)));
}

/** Gives a vector with a row for each member. Only the last of a run may be long. */
function runConverter(type: DataType, rules: JsonRules): (members: readonly Member[]) => FlatVector {
  const convert = elementConverter(type, rules);
  return (members) => {
    const last = members.at(-1)?.[1];
    const short = last instanceof LongJson ? members.slice(0, -1) : members;
    const values = short.map(([, json]) => convert(json as Json) as Value);
    const vector = vectorOf(values, type);
    if (!(last instanceof LongJson)) return vector;
    return short.length === 0 ? vectorOfJson(last, type, rules) : concatFlat([vector, vectorOfJson(last, type, rules)]);
  };
}

const joined = (parts: readonly FlatVector[]) => (parts.length === 1 ? parts[0] : concatFlat(parts));
const oneList = (elements: FlatVector) => listVector(Int32Array.of(0, elements.length), elements);

function asStruct(long: LongJson, { fields }: StructType, rules: JsonRules): FlatVector {
  const vectors: FlatVector[] = [];
  memberMatcher(fields, rules.isLenient)(long.members(), (position, member) => {
    vectors[position] = vectorOfJson(member, fields[position].type, rules);
  });
  return structVector(
    1,
    fields.map(({ type }, position) => vectors[position] ?? vectorOfJson(null, type, rules)),
  );
}

/** Of equal names, the first gives the place and the last the value, as in a JavaScript Map. */
function withoutRepeats(entries: FlatVector, names: TextVector): FlatVector {
  const set = createTextSet();
  const codes = new Int32Array(names.length);
  addTexts(set, names, sequence(0, names.length, arena), codes);
  if (set.size === names.length) return entries;
  const lastRows = new Int32Array(set.size);
  for (let row = 0; row < codes.length; row++) lastRows[codes[row]] = row;
  return take(entries, lastRows, arena);
}

/** Undefined if a name is no key of the type. */
function asMap(long: LongJson, keyType: DataType, valueType: DataType, rules: JsonRules): FlatVector | undefined {
  const convertKey = jsonConverter(keyType, rules);
  const convertValues = runConverter(valueType, rules);
  const nameParts: FlatVector[] = [];
  const entryParts: FlatVector[] = [];
  for (const members of long.memberRuns()) {
    const names = members.map(([name]) => name);
    const keys = names.map((name) => convertKey(name) ?? null);
    if (keys.includes(null)) return undefined;
    if (keyType.kind !== 'string') nameParts.push(vectorOf(names, STRING));
    entryParts.push(structVector(members.length, [vectorOf(keys, keyType), convertValues(members)]));
  }
  const entries = joined(entryParts);
  const names = entries.form === 'struct' && keyType.kind === 'string' ? entries.fields[0] : joined(nameParts);
  return oneList(withoutRepeats(entries, names as TextVector));
}

/** Undefined if it does not fit the type. */
function vectorOfLong(long: LongJson, type: DataType, rules: JsonRules): FlatVector | undefined {
  if (type.kind === 'string') return asText(long);
  if (type.kind === 'array' && !long.isObject)
    return oneList(joined(Array.from(long.memberRuns(), runConverter(type.element, rules))));
  if (type.kind === 'struct' && long.isObject) return asStruct(long, type, rules);
  return type.kind === 'map' && long.isObject ? asMap(long, type.key, type.value, rules) : undefined;
}

/** A vector of one row, which is NULL if the JSON does not fit the type. The rules must be lenient. */
export function vectorOfJson(json: LazyJson, type: DataType, rules: JsonRules): FlatVector {
  if (!(json instanceof LongJson)) return vectorOf([elementConverter(type, rules)(json) as Value], type);
  const vector = vectorOfLong(json, type, rules);
  if (!vector) rules.onMismatch(json.isObject ? new JsonObject([['...', '...']]) : ['...'], type);
  return vector ?? vectorOf([null], type);
}
