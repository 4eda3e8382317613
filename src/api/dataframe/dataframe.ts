// A DataFrame's transformations. Each builds one more step of syntax and computes nothing.

import { partitionCountOf } from '../../analyzer/frames/steps.js';
import { SqlError } from '../../core/errors.js';
import { StorageLevel } from '../../core/storage-level.js';
import { type FrameQuery, frameOf } from '../../logical/frame-syntax.js';
import type { JoinKind, SetQuery, SortItem, Term } from '../../logical/syntax.js';
import { callTerm } from '../../logical/syntax.js';
import { checkOptions, refuseOptions, TRUE_OR_FALSE } from '../option-checks.js';
import { FrameActions, levelOf } from './actions.js';
import {
  Column,
  type ColumnOrName,
  columnTerm,
  expressionTerm,
  flat,
  nameTerm,
  regexTerm,
  type Several,
  sortItemOf,
  valueTerm,
} from './column.js';
import { type Aggregates, GroupedData } from './grouped-data.js';
import { fieldsOfDdl } from './local-rows.js';
import { MissingValues } from './missing-values.js';
import { freshSeed, Statistics } from './statistics.js';

const JOIN_KINDS = {
  inner: 'inner',
  cross: 'inner',
  outer: 'full',
  full: 'full',
  fullouter: 'full',
  full_outer: 'full',
  left: 'left',
  leftouter: 'left',
  left_outer: 'left',
  right: 'right',
  rightouter: 'right',
  right_outer: 'right',
  semi: 'semi',
  leftsemi: 'semi',
  left_semi: 'semi',
  anti: 'anti',
  leftanti: 'anti',
  left_anti: 'anti',
} as const satisfies Record<string, JoinKind>;

export type JoinType = keyof typeof JOIN_KINDS;
type Eagerness = boolean | Readonly<{ eager?: boolean }>;

const invalid = (reason: string) => new SqlError('INVALID_ARGUMENT', reason);

const namesOrAll = (names: Several<string>) => (flat(names).length > 0 ? flat(names) : undefined);

function isEager(given: Eagerness): boolean {
  if (typeof given === 'boolean') return given;
  checkOptions('a checkpoint', given, { eager: TRUE_OR_FALSE });
  return given.eager ?? true;
}

function sortItemsOf(method: string, keys: Several<ColumnOrName>): SortItem[] {
  if (flat(keys).length === 0) throw invalid(`${method} needs a column to sort by.`);
  return flat(keys).map(sortItemOf);
}

export class DataFrame extends FrameActions {
  /** The column of this DataFrame, as opposed to one of the same name on the other side of a join. */
  col(name: string): Column {
    return new Column(nameTerm(name, this.query.id));
  }

  /** The columns whose names match a regular expression, which is written between backticks. */
  colRegex(name: string): Column {
    return new Column(regexTerm(name));
  }

  select(...columns: Several<ColumnOrName>): DataFrame {
    return this.#then({ kind: 'Select', from: this.query, items: flat(columns).map(columnTerm) });
  }

  selectExpr(...expressions: Several<string>): DataFrame {
    return this.#then({ kind: 'Select', from: this.query, items: flat(expressions).map(expressionTerm) });
  }

  filter(condition: Column | string): DataFrame {
    return this.#then({ kind: 'Filter', from: this.query, condition: expressionTerm(condition) });
  }

  where(condition: Column | string): DataFrame {
    return this.filter(condition);
  }

  withColumn(name: string, value: Column | string): DataFrame {
    return this.withColumns({ [name]: value });
  }

  withColumns(values: Readonly<Record<string, Column | string>>): DataFrame {
    const items = Object.entries(values).map(([name, value]) => new Column(expressionTerm(value)).alias(name).term);
    return this.#then({ kind: 'WithColumns', items });
  }

  withColumnRenamed(name: string, newName: string): DataFrame {
    return this.withColumnsRenamed({ [name]: newName });
  }

  withColumnsRenamed(newNames: Readonly<Record<string, string>>): DataFrame {
    return this.#then({ kind: 'RenameColumns', renames: Object.entries(newNames) });
  }

  toDF(...names: Several<string>): DataFrame {
    return this.#then({ kind: 'NameColumns', names: flat(names) });
  }

  /** Takes columns and fields by name, in the order and with the types of DDL such as `'id INT, name STRING'`. */
  to(ddl: string): DataFrame {
    return this.#then({ kind: 'Conform', schema: fieldsOfDdl(ddl) });
  }

  /** One column `value`, with each row as a JSON object. */
  toJSON(): DataFrame {
    const row: Term = { kind: 'Struct', fields: [nameTerm('*')] };
    return this.select(new Column(callTerm('to_json', [row])).alias('value'));
  }

  drop(...given: Several<ColumnOrName>): DataFrame {
    const all = flat(given);
    const columns = all.filter((column) => typeof column !== 'string').map(columnTerm);
    return this.#then({ kind: 'DropColumns', names: all.filter((column) => typeof column === 'string'), columns });
  }

  alias(name: string): DataFrame {
    return this.#then({ kind: 'Aliased', from: this.query, name });
  }

  as(name: string): DataFrame {
    return this.alias(name);
  }

  /** `on` is a condition, or the names of columns that both sides have. */
  join(
    other: DataFrame,
    on?: ColumnOrName | readonly string[] | readonly Column[] | null,
    how: JoinType = 'inner',
  ): DataFrame {
    const kindName = String(how).toLowerCase();
    if (!Object.hasOwn(JOIN_KINDS, kindName))
      throw new SqlError(
        'UNSUPPORTED_JOIN_TYPE',
        `The join type is one of ${Object.keys(JOIN_KINDS).join(', ')}, not '${how}'.`,
      );
    const keys = flat<ColumnOrName>([on ?? []]);
    const pairing = keys.every((key) => typeof key === 'string')
      ? { using: keys.length > 0 ? keys : undefined }
      : { on: keys.map((key) => new Column(expressionTerm(key))).reduce((all, key) => all.and(key)).term };
    const [left, right] = this.#with(other);
    return this.#then({ kind: 'Join', left, right, joinKind: JOIN_KINDS[kindName as JoinType], ...pairing }, [
      left,
      right,
    ]);
  }

  crossJoin(other: DataFrame): DataFrame {
    return this.join(other);
  }

  hint(name: string): DataFrame {
    return this.#then({ kind: 'Hint', name });
  }

  groupBy(...keys: Several<ColumnOrName>): GroupedData {
    return this.#grouped('groupBy', keys);
  }

  rollup(...keys: Several<ColumnOrName>): GroupedData {
    return this.#grouped('rollup', keys);
  }

  cube(...keys: Several<ColumnOrName>): GroupedData {
    return this.#grouped('cube', keys);
  }

  agg(...aggregates: Aggregates): DataFrame {
    return this.groupBy().agg(...aggregates);
  }

  /** With `null` for `values`, they are all other columns. */
  unpivot(
    ids: readonly ColumnOrName[],
    values: readonly ColumnOrName[] | null,
    nameColumn: string,
    valueColumn: string,
  ): DataFrame {
    const termsOf = (columns: readonly ColumnOrName[]) => flat([columns]).map(columnTerm);
    return this.#then({
      kind: 'Melt',
      ids: termsOf(ids),
      values: values ? termsOf(values) : undefined,
      nameColumn,
      valueColumn,
    });
  }

  /** The values of `index`, by default the first column, become the columns, and the other columns become the rows. */
  transpose(index?: ColumnOrName): DataFrame {
    return this.#then({ kind: 'Transpose', index: index === undefined ? undefined : columnTerm(index) });
  }

  orderBy(...keys: Several<ColumnOrName>): DataFrame {
    return this.#then({ kind: 'Sort', from: this.query, keys: sortItemsOf('orderBy', keys) });
  }

  /** Locally it sorts all rows, which also leaves each partition sorted. */
  sortWithinPartitions(...keys: Several<ColumnOrName>): DataFrame {
    const items = sortItemsOf('sortWithinPartitions', keys);
    return this.#then({ kind: 'Sort', from: this.query, keys: items, isWithinPartitions: true });
  }

  sort(...keys: Several<ColumnOrName>): DataFrame {
    return this.orderBy(...keys);
  }

  limit(rowCount: number): DataFrame {
    return this.#then({ kind: 'Limit', from: this.query, limit: valueTerm(rowCount) });
  }

  offset(rowCount: number): DataFrame {
    return this.#then({ kind: 'Limit', from: this.query, offset: valueTerm(rowCount) });
  }

  distinct(): DataFrame {
    return this.dropDuplicates();
  }

  /** Keeps the first row for each combination of the named columns. */
  dropDuplicates(...names: Several<string>): DataFrame {
    return this.#then({ kind: 'Deduplicate', names: namesOrAll(names) });
  }

  /** Matches the columns by position, and keeps duplicates. */
  union(other: DataFrame): DataFrame {
    return this.#combine('union', true, other);
  }

  unionAll(other: DataFrame): DataFrame {
    return this.union(other);
  }

  unionByName(other: DataFrame, allow: boolean | Readonly<{ allowMissingColumns?: boolean }> = false): DataFrame {
    if (typeof allow !== 'boolean') checkOptions('unionByName', allow, { allowMissingColumns: TRUE_OR_FALSE });
    const allowsMissing = typeof allow === 'boolean' ? allow : allow.allowMissingColumns === true;
    return this.#then({ kind: 'UnionByName', allowsMissing }, this.#with(other));
  }

  intersect(other: DataFrame): DataFrame {
    return this.#combine('intersect', false, other);
  }

  intersectAll(other: DataFrame): DataFrame {
    return this.#combine('intersect', true, other);
  }

  except(other: DataFrame): DataFrame {
    return this.#combine('except', false, other);
  }

  subtract(other: DataFrame): DataFrame {
    return this.except(other);
  }

  exceptAll(other: DataFrame): DataFrame {
    return this.#combine('except', true, other);
  }

  /** Keeps each row with this probability, and no row twice. */
  sample(fraction: number, seed: number | bigint = freshSeed()): DataFrame {
    refuseOptions('sample(fraction, seed)', fraction, seed);
    if (typeof fraction !== 'number' || !(fraction >= 0 && fraction <= 1))
      throw invalid(`sample(fraction, seed) takes a fraction from 0 to 1, not ${fraction}.`);
    return this.#then({ kind: 'Sample', lower: 0, upper: fraction, seed: BigInt(seed) });
  }

  /** Each row is in exactly one of the parts. */
  randomSplit(weights: readonly number[], seed: number | bigint = freshSeed()): DataFrame[] {
    refuseOptions('randomSplit(weights, seed)', seed);
    const sumBefore = (end: number) => weights.slice(0, end).reduce((sum, weight) => sum + weight, 0);
    const total = sumBefore(weights.length);
    if (!(total > 0 && Number.isFinite(total)) || weights.some((weight) => weight < 0))
      throw invalid('The weights of randomSplit must not be negative, and must add up to more than 0.');
    return weights.map((_, i) =>
      this.#then({
        kind: 'Sample',
        lower: sumBefore(i) / total,
        upper: sumBefore(i + 1) / total,
        isSplit: true,
        seed: BigInt(seed),
      }),
    );
  }

  get na(): MissingValues {
    return new MissingValues((step) => this.#then(step));
  }

  dropna(...args: Parameters<MissingValues['drop']>): DataFrame {
    return this.na.drop(...args);
  }

  fillna(...args: Parameters<MissingValues['fill']>): DataFrame {
    return this.na.fill(...args);
  }

  replace(...args: Parameters<MissingValues['replace']>): DataFrame {
    return this.na.replace(...args);
  }

  get stat(): Statistics {
    return new Statistics((step) => this.#then(step));
  }

  sampleBy(...args: Parameters<Statistics['sampleBy']>): DataFrame {
    return this.stat.sampleBy(...args);
  }

  /** Like `describe`, with quartiles. It also takes `count_distinct`, `approx_count_distinct` and percentiles such as `'99%'`. */
  summary(...statistics: Several<string>): DataFrame {
    return this.#then({ kind: 'Summary', statistics: namesOrAll(statistics) });
  }

  /** Count, mean, standard deviation, minimum and maximum of the number and string columns. */
  describe(...names: Several<string>): DataFrame {
    return this.#then({ kind: 'Describe', names: namesOrAll(names) });
  }

  repartition(first: number | ColumnOrName, ...others: Several<ColumnOrName>): DataFrame {
    const count = typeof first === 'number' ? partitionCountOf(first) : undefined;
    const keys = typeof first === 'number' ? others : [first, ...others];
    return this.#then({ kind: 'Repartition', count, keys: flat(keys).map(columnTerm), shuffles: true });
  }

  /** At most `count` partitions, each with a range of the keys. */
  repartitionByRange(count: number, ...keys: Several<ColumnOrName>): DataFrame {
    const items = sortItemsOf('repartitionByRange', keys);
    return this.#then({ kind: 'RepartitionByRange', count: partitionCountOf(count), keys: items });
  }

  coalesce(count: number): DataFrame {
    return this.#then({ kind: 'Repartition', count: partitionCountOf(count), keys: [], shuffles: false });
  }

  transform<A extends unknown[], R>(change: (frame: DataFrame, ...args: A) => R, ...args: A): R {
    return change(this, ...args);
  }

  /** Saves the rows to disk, and gives a DataFrame that reads them in place of this plan. */
  async checkpoint(eager: Eagerness = true): Promise<DataFrame> {
    return this.#then(await this.backend.checkpoint(this.query, { isEager: isEager(eager) }), []);
  }

  /** Like `checkpoint`, but in memory as far as there is room. */
  async localCheckpoint(
    eager: Eagerness = true,
    level: StorageLevel | string = StorageLevel.MEMORY_AND_DISK,
  ): Promise<DataFrame> {
    if (levelOf(level) === StorageLevel.NONE) throw invalid('A checkpoint needs a storage level other than NONE.');
    return this.#then(
      await this.backend.checkpoint(this.query, { isEager: isEager(eager), level: levelOf(level) }),
      [],
    );
  }

  #then(step: FrameQuery['step'], inputs = [this.query]): DataFrame {
    return new DataFrame(this.backend, frameOf(step, inputs));
  }

  #with(other: DataFrame): FrameQuery[] {
    if (!(other instanceof DataFrame))
      throw invalid('The other side is not a DataFrame. If it is a promise of one, await it.');
    if (other.backend !== this.backend) throw invalid('The two DataFrames belong to different sessions.');
    return [this.query, other.query];
  }

  #combine(operator: SetQuery['operator'], all: boolean, other: DataFrame): DataFrame {
    const operands = this.#with(other);
    return this.#then({ kind: 'SetOperation', operator, all, operands }, operands);
  }

  #grouped(kind: 'groupBy' | 'rollup' | 'cube', keys: Several<ColumnOrName>): GroupedData {
    return new GroupedData({
      from: this.query,
      kind,
      keys: flat(keys).map(columnTerm),
      derive: (step) => this.#then(step),
    });
  }
}
