// The DataFrame steps that SQL has no node for.

import { SqlError } from '../../core/errors.js';
import { INT } from '../../core/types.js';
import { asKey, builderFor, call } from '../../logical/build.js';
import { literal, newColumn } from '../../logical/expression.js';
import type { FrameStep, StepOf } from '../../logical/frame-syntax.js';
import { cachedScan, filter, type Plan } from '../../logical/plan.js';
import type { Term } from '../../logical/syntax.js';
import { withRowNumbers } from '../../logical/windows.js';
import { type Context, type Relation, scopeOf, visibleColumns, zoneOf } from '../context.js';
import { sorted } from '../order-by.js';
import { renamed } from '../output.js';
import { extended } from '../pipes.js';
import { columnsNamed, dropColumns, projected, renameColumns, withColumns } from './columns.js';
import { conform } from './conform.js';
import { over } from './known-inputs.js';
import { dropMissing, fillMissing, replaceValues } from './missing-values.js';
import { crosstab, melt, pivot, transpose } from './reshaping.js';
import { sample, sampleBy } from './samples.js';
import { correlation, describe, frequentItems, quantiles, summary } from './statistics.js';
import { unionByName } from './union-by-name.js';

const leaf = (plan: Plan & { output: Parameters<typeof scopeOf>[0] }): Relation => ({
  plan,
  columns: scopeOf(plan.output),
});

function deduplicate(input: Relation, names: readonly string[]): Relation {
  const keys = columnsNamed(input, names).map(({ column }) => column);
  const [plan, number] = withRowNumbers(input.plan, keys, []);
  const firstRows = { ...input, plan: filter(plan, [call('=', number, literal(1, INT))]) };
  if (keys.every((key) => asKey(key) === key)) return firstRows;
  const items = visibleColumns(input).map((entry) => ({
    ...entry,
    expr: keys.includes(entry.column) ? asKey(entry.column) : entry.column,
  }));
  return projected(firstRows, items);
}

function tail(input: Relation, count: number): Relation {
  if (!(Number.isInteger(count) && count >= 0))
    throw new SqlError('INVALID_LIMIT_LIKE_EXPRESSION.IS_NEGATIVE', 'tail takes a whole number that is not negative.');
  const [plan, number] = withRowNumbers(input.plan, [], []);
  const byNumber = (rows: Plan, ascending: boolean) => sorted(rows, [{ expr: number, ascending, nullsFirst: true }]);
  return {
    ...input,
    plan: byNumber({ kind: 'Limit', inputs: [byNumber(plan, false)], limit: count, offset: 0 }, true),
  };
}

/** Spark's number of shuffle partitions. */
const DEFAULT_PARTITION_COUNT = 200;

const MAX_PARTITIONS = 10_000;

export function partitionCountOf(count = DEFAULT_PARTITION_COUNT): number {
  if (Number.isInteger(count) && count > 0 && count <= MAX_PARTITIONS) return count;
  throw new SqlError(
    'INVALID_ARGUMENT',
    `The number of partitions is a whole number from 1 to ${MAX_PARTITIONS}, not ${count}.`,
  );
}

function repartition(input: Relation, step: StepOf<'Repartition'>, context: Context): Relation {
  const count = partitionCountOf(step.count);
  const keyed = step.keys.length > 0 ? extended(input, step.keys, context) : input;
  const keys = keyed.columns.slice(input.columns.length).map(({ column }) => column);
  return { ...input, plan: { kind: 'Repartition', inputs: [keyed.plan], count, keys, shuffles: step.shuffles } };
}

/** A sort leaves ranges, of which neighbours are joined if there are too many. */
function repartitionByRange(
  input: Relation,
  { count, keys }: StepOf<'RepartitionByRange'>,
  context: Context,
): Relation {
  const ranges = over(input, context, (from) => ({ kind: 'Sort', from, keys }));
  return repartition(ranges, { kind: 'Repartition', count, keys: [], shuffles: false }, context);
}

/** `listed` are the values that were found for a step that `needsListedValues`. */
export function analyzeFrameStep(
  step: FrameStep,
  inputs: readonly Relation[],
  listed: readonly Term[],
  context: Context,
): Relation {
  const [input] = inputs;
  switch (step.kind) {
    case 'LocalRows':
      return leaf({ kind: 'Values', inputs: [], output: step.schema.map(newColumn), rows: step.rows });
    case 'Checkpoint': {
      const { relation, schema = relation.schema } = step;
      return leaf(cachedScan(relation, schema.map(newColumn)));
    }
    case 'WithColumns':
      return withColumns(input, step.items, context);
    case 'RenameColumns':
      return renameColumns(input, step.renames);
    case 'NameColumns':
      return projected(
        input,
        visibleColumns(renamed(input, [], step.names)).map(({ name, column }) => ({ name, expr: column })),
      );
    case 'DropColumns':
      return dropColumns(input, step.names, step.columns, context);
    case 'Deduplicate':
      return step.names
        ? deduplicate(input, step.names)
        : over(input, context, (from) => ({
            kind: 'Select',
            from,
            items: [{ kind: 'Star', qualifier: [] }],
            distinct: true,
          }));
    case 'UnionByName':
      return unionByName(inputs, step.allowsMissing, context);
    case 'Sample':
      return sample(input, step, context);
    case 'SampleBy':
      return sampleBy(input, step, context);
    case 'Tail':
      return tail(input, step.count);
    case 'Conform':
      return conform(input, step.schema, context);
    case 'RepartitionByRange':
      return repartitionByRange(input, step, context);
    case 'Repartition':
      return repartition(input, step, context);
    // Hints change nothing, since the planner chooses the side of a join to build from its size.
    case 'Hint':
      return input;
    case 'DropMissing':
      return dropMissing(input, step);
    case 'FillMissing':
      return fillMissing(input, step, builderFor(zoneOf(context)).cast);
    case 'ReplaceValues':
      return replaceValues(input, step);
    case 'Describe':
      return describe(input, step, context);
    case 'Summary':
      return summary(input, step, context);
    case 'Correlation':
      return correlation(input, step, context);
    case 'Quantiles':
      return quantiles(input, step, context);
    case 'FrequentItems':
      return frequentItems(input, step, context);
    case 'GroupedPivot':
      return pivot(input, step, listed, context);
    case 'Crosstab':
      return crosstab(input, step, listed, context);
    case 'Transpose':
      return transpose(input, step, listed, context);
    case 'Melt':
      return melt(input, step, context);
  }
}
