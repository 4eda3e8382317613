// The DataFrame steps that SQL has no node for.

import { BIGINT, DOUBLE, INT, isNumeric, isOrderable, STRING } from '../../core/types.js';
import { asKey, builderFor, call } from '../../logical/build.js';
import { type Expr, literal, named, newColumn } from '../../logical/expression.js';
import { type FrameStep, isSameFrame, type PivotStep } from '../../logical/frame-syntax.js';
import { cachedScan, filter, type Plan, withItems } from '../../logical/plan.js';
import { callTerm, type Query, type Term } from '../../logical/syntax.js';
import { withRowNumbers } from '../../logical/windows.js';
import { type Context, type Relation, scopeOf, visibleColumns, zoneOf } from '../context.js';
import { renamed } from '../output.js';
import { extended } from '../pipes.js';
import { analyzePivotOf } from '../pivots.js';
import { columnsNamed, dropColumns, projected, renameColumns, withColumns } from './columns.js';
import { dropMissing, fillMissing, replaceValues } from './missing-values.js';
import { unionByName } from './union-by-name.js';

/** A context in which each of `queries` is analyzed already. One that occurs twice takes its relations in order. */
export function withKnown(context: Context, queries: readonly Query[], relations: readonly Relation[]): Context {
  const waiting: (Query | undefined)[] = [...queries];
  const analyzeQuery = (query: Query, inner: Context) => {
    const isMeant = (other: Query | undefined) => other === query || isSameFrame(other, query);
    const position = waiting.findIndex(isMeant);
    if (position < 0) return context.analyzeQuery(query, inner);
    if (waiting.findLastIndex(isMeant) > position) waiting[position] = undefined;
    return relations[position];
  };
  return { ...context, analyzeQuery };
}

function over(input: Relation, context: Context, build: (from: Query) => Query): Relation {
  const from: Query = { kind: 'OneRow' };
  return context.analyzeQuery(build(from), withKnown(context, [from], [input]));
}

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

const DRAW_STEPS = 2n ** 52n;

/** A draw from the row's values and its number among its copies, since two actions may see the rows in different orders. */
function drawByValue(input: Relation, seed: Expr, context: Context): [Plan, Expr] {
  const build = builderFor(zoneOf(context));
  const values = visibleColumns(input).map(({ column }) =>
    isOrderable(column.type) ? column : build.cast(column, STRING),
  );
  const [plan, copy] = withRowNumbers(input.plan, values, []);
  const steps = literal(DRAW_STEPS, BIGINT);
  return [plan, call('/', call('pmod', build.apply('xxhash64', [seed, ...values, copy]), steps), steps)];
}

/** The draw is a column of its own, so that both bounds test the same one. */
function sample(input: Relation, step: Extract<FrameStep, { kind: 'Sample' }>, context: Context): Relation {
  const seed = literal(step.seed, BIGINT);
  const [plan, expr] = step.isSplit ? drawByValue(input, seed, context) : [input.plan, call('rand', seed)];
  const draw = named(expr, 'draw');
  const bounds = [
    call('>=', draw.column, literal(step.lower, DOUBLE)),
    call('<', draw.column, literal(step.upper, DOUBLE)),
  ];
  return { ...input, plan: filter(withItems(plan, [draw]), bounds) };
}

/** Spark's number of shuffle partitions. */
const DEFAULT_PARTITION_COUNT = 200;

function repartition(input: Relation, step: Extract<FrameStep, { kind: 'Repartition' }>, context: Context): Relation {
  const { count = DEFAULT_PARTITION_COUNT, shuffles } = step;
  const keyed = step.keys.length > 0 ? extended(input, step.keys, context) : input;
  const keys = keyed.columns.slice(input.columns.length).map(({ column }) => column);
  return { ...input, plan: { kind: 'Repartition', inputs: [keyed.plan], count, keys, shuffles } };
}

const STATISTICS = { count: 'count', mean: 'avg', stddev: 'stddev', min: 'min', max: 'max' };

function describe(input: Relation, names: readonly string[] | undefined, context: Context): Relation {
  const described = columnsNamed(input, names).filter(
    ({ column }) => isNumeric(column.type) || column.type.kind === 'string',
  );
  const rows = Object.entries(STATISTICS).map(([label, name]): Term => {
    const cells = described.map(({ column }, i): Term => {
      const value: Term = { kind: 'Name', parts: [`c${i}`] };
      const parses = column.type.kind === 'string' && (name === 'avg' || name === 'stddev');
      const term = callTerm(name, [parses ? { kind: 'Cast', term: value, type: DOUBLE, orNull: true } : value]);
      return { kind: 'Cast', term, type: STRING, orNull: false };
    });
    return { kind: 'Struct', fields: [{ kind: 'Literal', value: label, type: STRING }, ...cells] };
  });
  const numbered = projected(
    input,
    described.map(({ column }, i) => ({ name: `c${i}`, expr: column })),
  );
  const items = [callTerm('inline', [callTerm('array', rows)])];
  const table = over(numbered, context, (from) => ({ kind: 'Select', from, items, groupBy: [] }));
  return renamed(table, [], ['summary', ...described.map(({ name }) => name)]);
}

function pivot(input: Relation, step: PivotStep, context: Context): Relation {
  const { keys, column, values = [], aggregates } = step;
  const keyed = over(input, context, (from) => ({ kind: 'Extend', from, items: keys }));
  const groups = keyed.columns.slice(input.columns.length);
  return analyzePivotOf(
    { plan: keyed.plan, columns: input.columns },
    { columns: [column], values, aggregates },
    context,
    groups,
  );
}

export function analyzeFrameStep(step: FrameStep, inputs: readonly Relation[], context: Context): Relation {
  const [input] = inputs;
  switch (step.kind) {
    case 'LocalRows':
      return leaf({ kind: 'Values', inputs: [], output: step.schema.map(newColumn), rows: step.rows });
    case 'Checkpoint': {
      const { relation } = step;
      return leaf(cachedScan(relation, relation.schema.map(newColumn)));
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
      return describe(input, step.names, context);
    case 'GroupedPivot':
      return pivot(input, step, context);
  }
}
