// The relations that are one step over another, as the steps that a DataFrame builds.

import { valueTerm } from '../../api/dataframe/column.js';
import { asGroupingTerm, groupingSetsOf } from '../../api/dataframe/grouped-data.js';
import { DEFAULT_SUPPORT, freshSeed } from '../../api/dataframe/statistics.js';
import type { FrameQuery } from '../../logical/frame-syntax.js';
import type { Terms } from './expressions.js';
import type { Steps } from './messages.js';
import { invalidRequest, required } from './messages.js';
import { refusalOf } from './refusals.js';
import { constantIn, fieldsIn, typeOf } from './types.js';

type Step = FrameQuery['step'];
type Translator<K extends keyof Steps> = (message: Steps[K], from: FrameQuery, terms: Terms) => Step;

const orAll = (names: readonly string[]) => (names.length > 0 ? names : undefined);
const seedOf = (seed: string | undefined) => BigInt(seed ?? freshSeed());

const aggregate: Translator<'aggregate'> = (message, from, terms) => {
  const keys = terms.all(message.keys).map(asGroupingTerm);
  const aggregates = terms.all(message.aggregates);
  if (message.kind === 'PIVOT') {
    const { column, values } = required(message.pivot, 'the column of a pivot');
    const listed = terms.all(values.map((literal) => ({ kind: 'literal', literal })));
    return {
      kind: 'GroupedPivot',
      keys,
      aggregates,
      column: terms.of(column),
      values: listed.length > 0 ? listed : undefined,
    };
  }
  const select = { kind: 'Select', from, items: [...keys, ...aggregates], groupBy: keys } as const;
  if (message.kind === 'ROLLUP') return { ...select, groupingSets: groupingSetsOf('rollup', keys) };
  if (message.kind === 'CUBE') return { ...select, groupingSets: groupingSetsOf('cube', keys) };
  if (message.kind !== 'GROUPING_SETS') return select;
  const groupingSets = message.sets.map(({ items }) => terms.all(items).map(asGroupingTerm));
  return { ...select, groupBy: [...keys, ...groupingSets.flat()], groupingSets };
};

/** One value fills the columns of its kind. Several are one for each column. */
const fill: Translator<'fill'> = ({ names, values }) => ({
  kind: 'FillMissing',
  fills:
    values.length === 1
      ? [{ names: orAll(names), value: constantIn(values[0]), casts: false }]
      : names.map((name, i) => ({ names: [name], value: constantIn(values[i]), casts: true })),
});

const repartitionBy: Translator<'repartitionBy'> = ({ keys, count }, _, terms) => {
  const ranges = keys.flatMap((key) => (key.kind === 'sortKey' ? terms.sortItem(key.sortKey) : []));
  return ranges.length > 0 && ranges.length === keys.length
    ? { kind: 'RepartitionByRange', count, keys: ranges }
    : { kind: 'Repartition', count, keys: terms.all(keys), shuffles: true };
};

const STEPS: { [K in keyof Steps]: Translator<K> } = {
  aggregate,
  fill,
  repartitionBy,
  project: ({ items }, from, terms) => ({ kind: 'Select', from, items: terms.all(items) }),
  filter: ({ condition }, from, terms) => ({ kind: 'Filter', from, condition: terms.of(condition) }),
  sort: ({ keys, isGlobal }, from, terms) => ({
    kind: 'Sort',
    from,
    keys: keys.map((key) => terms.sortItem(key)),
    isWithinPartitions: !isGlobal,
  }),
  limit: ({ count }, from) => ({ kind: 'Limit', from, limit: valueTerm(count) }),
  offset: ({ count }, from) => ({ kind: 'Limit', from, offset: valueTerm(count) }),
  tail: ({ count }) => ({ kind: 'Tail', count }),
  sample: ({ lower, upper, withReplacement, seed, sortsFirst }) => ({
    kind: 'Sample',
    lower,
    upper,
    withReplacement,
    seed: seedOf(seed),
    isSplit: sortsFirst,
  }),
  sampleBy: ({ column, fractions, seed }, _, terms) => ({
    kind: 'SampleBy',
    column: terms.of(column),
    fractions: fractions.map(({ stratum, fraction }) => [constantIn(stratum), fraction]),
    seed: seedOf(seed),
  }),
  deduplicate({ names, byAll, withinWatermark }) {
    if (withinWatermark) throw refusalOf('watermark');
    if (!byAll && names.length === 0) throw invalidRequest('dropDuplicates takes no columns, or a list that has some.');
    return { kind: 'Deduplicate', names: orAll(names) };
  },
  alias: ({ name }, from) => ({ kind: 'Aliased', from, name }),
  hint: ({ name }) => ({ kind: 'Hint', name }),
  repartition: ({ count, shuffles }) => ({ kind: 'Repartition', count, keys: [], shuffles }),
  nameColumns: ({ names }) => ({ kind: 'NameColumns', names }),
  rename: ({ pairs }) => ({ kind: 'RenameColumns', renames: pairs.map(({ from, to }) => [from, to]) }),
  drop: ({ names, columns }, _, terms) => ({ kind: 'DropColumns', names, columns: terms.all(columns) }),
  withColumns: ({ items }, _, terms) => ({ kind: 'WithColumns', items: items.map((item) => terms.alias(item)) }),
  unpivot: ({ ids, values, nameColumn, valueColumn }, _, terms) => ({
    kind: 'Melt',
    ids: terms.all(ids),
    values: values ? terms.all(values.items) : undefined,
    nameColumn,
    valueColumn,
  }),
  transpose: ({ keys }, _, terms) => ({ kind: 'Transpose', index: terms.all(keys)[0] }),
  conform: ({ schema }) => ({ kind: 'Conform', schema: fieldsIn(typeOf(schema)) }),
  dropMissing: ({ names, minPresent }) => ({ kind: 'DropMissing', names: orAll(names), minPresent }),
  replace: ({ names, pairs }) => ({
    kind: 'ReplaceValues',
    names: orAll(names),
    pairs: pairs.map(({ from, to }) => [constantIn(from), constantIn(to)]),
  }),
  describe: ({ names }) => ({ kind: 'Describe', names: orAll(names) }),
  summary: ({ names }) => ({ kind: 'Summary', statistics: orAll(names) }),
  crosstab: ({ first, second }) => ({ kind: 'Crosstab', names: [first, second] }),
  cov: ({ first, second }) => ({ kind: 'Correlation', measure: 'cov', names: [first, second] }),
  corr: ({ first, second }) => ({ kind: 'Correlation', measure: 'corr', names: [first, second] }),
  quantiles: ({ names, probabilities, relativeError }) => ({ kind: 'Quantiles', names, probabilities, relativeError }),
  frequentItems: ({ names, support = DEFAULT_SUPPORT }) => ({ kind: 'FrequentItems', names, support }),
};

export const isStepKind = (kind: string | undefined): kind is keyof Steps => Object.hasOwn(STEPS, kind ?? '');

export const stepOver = <K extends keyof Steps>(kind: K, message: Steps[K], from: FrameQuery, terms: Terms): Step =>
  STEPS[kind](message, from, terms);
