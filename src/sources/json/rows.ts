// From a JSON file's records to batches, which are limited by the bytes of their text and by their number of values.
import { batchOf, vectorOf } from '../../columnar/values.js';
import type { Batch, Vector } from '../../columnar/vector.js';
import { SqlError } from '../../core/errors.js';
import { STRING } from '../../core/types.js';
import type { Value } from '../../core/values.js';
import {
  elementConverter,
  type JsonRules,
  memberMatcher,
  valuesInNull,
} from '../../functions/formats/json-conversion.js';
import type { ReadRequest } from '../format.js';
import { nullVector } from '../schema-merge.js';
import { checksFor, malformedRecord } from '../text/malformed.js';
import { MAX_BATCH_VALUES } from '../text/source.js';
import { notValid } from '../text/value-parsers.js';
import { LongJson } from './long-json.js';
import { vectorOfJson } from './long-values.js';
import { type JsonRecord, type Location, located, recordsOf } from './records.js';
import { scalarConverter, textOfJson } from './values.js';

const MAX_BATCH_BYTES = 1 << 20;
/** Objects that each have a few of many names take far more room than their text. */
const MAX_ABSENT_PER_RECORD = 32_000_000;

/** Converts one record at a time, and notes what it met in the last one. */
class RecordConverter {
  /** The first value that did not fit its column. */
  problem?: Readonly<{ column: string; reason: string }>;
  /** How many NULLs stand for fields that are absent. */
  absentCount = 0;
  readonly #match: ReturnType<typeof memberMatcher>;
  /** By ordinal, for the columns that are parsed. */
  readonly #columns: (Readonly<{ rules: JsonRules; convert: ReturnType<typeof elementConverter> }> | undefined)[] = [];

  constructor(
    private readonly request: ReadRequest,
    parsedOrdinals: readonly number[],
  ) {
    this.#match = memberMatcher(request.schema, true);
    for (const ordinal of parsedOrdinals) {
      const { name, type } = request.schema[ordinal];
      const rules = this.#rulesFor(name);
      this.#columns[ordinal] = { rules, convert: elementConverter(type, rules) };
    }
  }

  /** By ordinal, with gaps for what is absent. A long record gives vectors of one row, and a short one values. */
  convert({ object }: JsonRecord): Readonly<{ values: Value[]; vectors?: Vector[] }> {
    const values: Value[] = [];
    this.problem = undefined;
    this.absentCount = 0;
    if (object instanceof LongJson) return { values, vectors: this.#vectorsOf(object) };
    this.#match(object?.entries ?? [], (ordinal, member) => {
      const column = this.#columns[ordinal];
      if (column) values[ordinal] = column.convert(member) as Value;
    });
    return { values };
  }

  #vectorsOf(object: LongJson): Vector[] {
    const vectors: Vector[] = [];
    this.#match(object.members(), (ordinal, member) => {
      const column = this.#columns[ordinal];
      if (column) vectors[ordinal] = vectorOfJson(member, this.request.schema[ordinal].type, column.rules);
    });
    return vectors;
  }

  #rulesFor(column: string): JsonRules {
    return {
      isLenient: true,
      scalarConverter: (type) => scalarConverter(type, this.request),
      onMismatch: (json, type) => {
        this.problem ??= { column, reason: notValid(textOfJson(json), type) };
      },
      onAbsent: (valueCount) => {
        this.absentCount += valueCount;
        if (this.absentCount <= MAX_ABSENT_PER_RECORD) return;
        throw new SqlError(
          'LIMIT_EXCEEDED.RECORD',
          `The objects in \`${column}\` lack more than ${MAX_ABSENT_PER_RECORD / 1e6} million fields of its type. Declare it with maps, or as STRING.`,
        );
      },
    };
  }
}

export async function* read(request: ReadRequest): AsyncIterable<Batch> {
  const { split, schema, ordinals, options } = request;
  const { layout, range } = split.location as Location;
  const { mode, corrupt, checked } = checksFor(request);
  const converter = new RecordConverter(request, checked);
  const types = ordinals.map((ordinal) => schema[ordinal].type);
  const valuesPerRow = types.reduce((sum, type) => sum + valuesInNull(type), 0);
  const rows: Value[][] = [];
  let byteCount = 0;
  let valueCount = 0;
  const takeBatch = () => {
    byteCount = 0;
    valueCount = 0;
    return batchOf(rows.splice(0), types);
  };
  for await (const records of recordsOf(layout, range, options)) {
    for (const record of records) {
      let converted: ReturnType<RecordConverter['convert']>;
      try {
        converted = converter.convert(record);
      } catch (error) {
        throw await located(error, layout.source, record);
      }
      const { values, vectors } = converted;
      const { problem } = converter;
      if (problem && mode === 'FAILFAST')
        throw await malformedRecord(layout.source, { offset: record.offset, ...problem });
      const isMalformed = problem !== undefined || !record.object;
      if (isMalformed && mode === 'DROPMALFORMED') continue;
      if (isMalformed && corrupt >= 0) values[corrupt] = record.text;
      if (vectors) {
        if (rows.length > 0) yield takeBatch();
        if (isMalformed && corrupt >= 0) vectors[corrupt] = vectorOf([record.text], STRING);
        yield { rowCount: 1, columns: ordinals.map((ordinal, i) => vectors[ordinal] ?? nullVector(types[i], 1)) };
        continue;
      }
      rows.push(ordinals.map((ordinal) => values[ordinal] ?? null));
      // The elements of one long array share its text, and are bounded by the end of their run below.
      if (typeof record.text === 'string' || (isMalformed && corrupt >= 0)) byteCount += record.text.length;
      valueCount += valuesPerRow + converter.absentCount;
      if (byteCount >= MAX_BATCH_BYTES || valueCount >= MAX_BATCH_VALUES) yield takeBatch();
    }
    const hasLongText = records.some(({ text }) => typeof text !== 'string');
    if (hasLongText && rows.length > 0) yield takeBatch();
  }
  if (rows.length > 0) yield takeBatch();
}
