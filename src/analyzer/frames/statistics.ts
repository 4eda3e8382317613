// `describe`, `summary` and `df.stat`.

import { SqlError } from '../../core/errors.js';
import type { DataType } from '../../core/types.js';
import { arrayType, DOUBLE, INT, isNumeric, STRING, typeSql } from '../../core/types.js';
import { MAX_INT } from '../../core/values.js';
import { cast } from '../../logical/build.js';
import type { StepOf } from '../../logical/frame-syntax.js';
import type { Term } from '../../logical/syntax.js';
import { callTerm } from '../../logical/syntax.js';
import { literalTerm } from '../../parser/literals.js';
import type { Context, Relation, ScopeColumn } from '../context.js';
import { visibleColumns } from '../context.js';
import { renamed } from '../output.js';
import { columnsNamed, valueNamed } from './columns.js';
import { aggregateOver, castTerm, numbered, numberedTerm, selectOver } from './known-inputs.js';

const DESCRIBED = ['count', 'mean', 'stddev', 'min', 'max'];
const SUMMARIZED = ['count', 'mean', 'stddev', 'min', '25%', '50%', '75%', 'max'];

const double = (value: number) => literalTerm(value, DOUBLE);

function statisticOf(label: string, value: Term, type: DataType): Term {
  const number = type.kind === 'string' ? castTerm(value, DOUBLE, true) : value;
  const name = label.toLowerCase();
  if (name === 'mean' || name === 'stddev') return callTerm(name, [number]);
  if (name === 'count_distinct') return { ...callTerm('count', [value]), distinct: true };
  if (['count', 'approx_count_distinct', 'min', 'max'].includes(name)) return callTerm(name, [value]);
  const percent = /^[\d.]+%$/.test(name) ? Number(name.slice(0, -1)) : Number.NaN;
  // Spark prints the percentiles of decimals as doubles.
  const ranked = type.kind === 'decimal' ? castTerm(value, DOUBLE) : number;
  if (percent <= 100) return callTerm('approx_percentile', [ranked, double(percent / 100)]);
  throw new SqlError(
    'UNRECOGNIZED_STATISTIC',
    `'${label}' is not count, count_distinct, approx_count_distinct, mean, stddev, min, max, or a percentile from 0% to 100%.`,
  );
}

/** A row for each statistic, with its value as text for each number or string column. */
function statisticsTable(
  input: Relation,
  columns: readonly ScopeColumn[],
  labels: readonly string[],
  context: Context,
): Relation {
  const described = columns.filter(({ column }) => isNumeric(column.type) || column.type.kind === 'string');
  const rows = labels.map((label): Term => {
    const cells = described.map(({ column }, i) => castTerm(statisticOf(label, numberedTerm(i), column.type), STRING));
    return { kind: 'Struct', fields: [literalTerm(label, STRING), ...cells] };
  });
  const values = described.map(({ column }) => column);
  const table = aggregateOver(numbered(input, values), context, [callTerm('inline', [callTerm('array', rows)])]);
  return renamed(table, [], ['summary', ...described.map(({ name }) => name)]);
}

export const describe = (input: Relation, { names }: StepOf<'Describe'>, context: Context) =>
  statisticsTable(input, columnsNamed(input, names), DESCRIBED, context);

export const summary = (input: Relation, { statistics = SUMMARIZED }: StepOf<'Summary'>, context: Context) =>
  statisticsTable(input, visibleColumns(input), statistics, context);

/** The named columns as numbered DOUBLEs. */
function numbersNamed(input: Relation, names: readonly string[]): Relation {
  const numbers = names.map((name) => {
    const value = valueNamed(input, name);
    if (isNumeric(value.type)) return cast(value, DOUBLE);
    throw new SqlError('INVALID_ARGUMENT', `\`${name}\` is ${typeSql(value.type)}, and this statistic needs numbers.`);
  });
  return numbered(input, numbers);
}

/** Unlike SQL's functions, `df.stat` takes NULL for 0. */
export function correlation(input: Relation, { measure, names }: StepOf<'Correlation'>, context: Context): Relation {
  const pair = names.map((_, i) => callTerm('coalesce', [numberedTerm(i), double(0)]));
  const value = callTerm(measure === 'cov' ? 'covar_samp' : 'corr', pair);
  const item = callTerm('coalesce', [value, double(measure === 'cov' ? 0 : Number.NaN)]);
  return renamed(aggregateOver(numbersNamed(input, names), context, [item]), [], [measure]);
}

/** One value: for each column an array of its quantiles, which is empty if it has no numbers. */
export function quantiles(input: Relation, step: StepOf<'Quantiles'>, context: Context): Relation {
  const { names, probabilities, relativeError } = step;
  if (!(relativeError >= 0) || !probabilities.every((probability) => probability >= 0 && probability <= 1))
    throw new SqlError('INVALID_ARGUMENT', 'Probabilities are from 0 to 1, and the relative error is not negative.');
  const accuracy = literalTerm(Math.min(MAX_INT, Math.ceil(1 / Math.min(1, relativeError))), INT);
  const doubles = (values: readonly number[]) => literalTerm(values, arrayType(DOUBLE, false));
  const arrays = names.map((_, i) => {
    const withoutNaN = callTerm('nanvl', [numberedTerm(i), literalTerm(null, DOUBLE)]);
    return callTerm('coalesce', [
      callTerm('approx_percentile', [withoutNaN, doubles(probabilities), accuracy]),
      doubles([]),
    ]);
  });
  const table = aggregateOver(numbersNamed(input, names), context, [callTerm('array', arrays)]);
  return renamed(table, [], ['approx_quantile']);
}

const MIN_SUPPORT = 1e-4;

/** Exactly the values that have this share of the rows. Spark finds these too, and perhaps others. */
export function frequentItems(
  input: Relation,
  { names, support }: StepOf<'FrequentItems'>,
  context: Context,
): Relation {
  if (!(support >= MIN_SUPPORT && support <= 1))
    throw new SqlError('INVALID_ARGUMENT', `The support is from ${MIN_SUPPORT} to 1, not ${support}.`);
  const countOver = (partitionBy: readonly Term[]): Term => ({
    kind: 'Window',
    call: callTerm('count', [literalTerm(1, INT)]),
    window: { partitionBy, orderBy: [] },
  });
  // Each value goes in a struct, since `collect_set` would drop a NULL.
  const boxes = names.map((_, i): Term => {
    const share = callTerm('/', [countOver([numberedTerm(i)]), countOver([])]);
    const box: Term = { kind: 'Struct', fields: [{ kind: 'Alias', term: numberedTerm(i), name: 'item' }] };
    const term: Term = { kind: 'Case', branches: [[callTerm('>=', [share, double(support)]), box]] };
    return { kind: 'Alias', term, name: `c${i}` };
  });
  const values = names.map((name) => valueNamed(input, name));
  const items = names.map(
    (name, i): Term => ({
      kind: 'Alias',
      term: { kind: 'Field', term: callTerm('collect_set', [numberedTerm(i)]), name: 'item' },
      name: `${name}_freqItems`,
    }),
  );
  return aggregateOver(selectOver(numbered(input, values), context, boxes), context, items);
}
