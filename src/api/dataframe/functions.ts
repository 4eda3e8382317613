// `functions`: every SQL function, and those that only DataFrames have.
import { publicFunctionNames } from '../../functions/registry.js';
import {
  Column,
  type ColumnOrName,
  columnTerm,
  expressionTerm,
  flat,
  nameTerm,
  type Operand,
  type Several,
  valueTerm,
} from './column.js';
import type { DataFrame } from './dataframe.js';
import { type Argument, callOf } from './function-calls.js';
import type { SqlFunctions } from './function-types.js';

const col = (name: string) => new Column(nameTerm(name));
const columnOf = (column: ColumnOrName) => new Column(columnTerm(column));
const distinctCall =
  (name: string) =>
  (...columns: Several<ColumnOrName>) =>
    new Column({ ...callOf(name, flat(columns)), distinct: true });
const listCall =
  (name: string) =>
  (...columns: Several<Exclude<Argument, readonly unknown[]>>) =>
    new Column(callOf(name, flat(columns)));

const FRAME_FUNCTIONS = {
  col,
  column: col,
  lit: (value: Operand) => new Column(valueTerm(value)),
  /** Parses SQL text. */
  expr: (sql: string) => new Column(expressionTerm(sql)),
  when: (condition: Column | string, value: Operand) =>
    new Column({ kind: 'Case', branches: [] }).when(condition, value),
  struct: (...columns: Several<ColumnOrName>) => new Column({ kind: 'Struct', fields: flat(columns).map(columnTerm) }),
  array: listCall('array'),
  create_map: listCall('map'),
  count_distinct: distinctCall('count'),
  countDistinct: distinctCall('count'),
  sum_distinct: distinctCall('sum'),
  /** As in PySpark, its column is named `avg(x)`. */
  mean: (column: ColumnOrName) => new Column(callOf('avg', [column])),
  product: (column: ColumnOrName) => new Column(callOf('$product', [column])),
  bitwise_not: (column: ColumnOrName) => new Column(callOf('~', [column])),
  asc: (column: ColumnOrName) => columnOf(column).asc(),
  asc_nulls_first: (column: ColumnOrName) => columnOf(column).asc_nulls_first(),
  asc_nulls_last: (column: ColumnOrName) => columnOf(column).asc_nulls_last(),
  desc: (column: ColumnOrName) => columnOf(column).desc(),
  desc_nulls_first: (column: ColumnOrName) => columnOf(column).desc_nulls_first(),
  desc_nulls_last: (column: ColumnOrName) => columnOf(column).desc_nulls_last(),
  /** Calls any function by name, a registered one included. */
  call_function: (name: string, ...args: Argument[]) => new Column(callOf(name.toLowerCase(), args)),
  broadcast: (frame: DataFrame) => frame.hint('broadcast'),
};

const sqlFunctions = Object.fromEntries(
  publicFunctionNames()
    .filter((name) => /^[a-z]\w*$/.test(name))
    .map((name) => [name, (...args: Argument[]) => new Column(callOf(name, args))]),
) as unknown as SqlFunctions;

export const functions: Readonly<Omit<SqlFunctions, keyof typeof FRAME_FUNCTIONS> & typeof FRAME_FUNCTIONS> = {
  ...sqlFunctions,
  ...FRAME_FUNCTIONS,
};
