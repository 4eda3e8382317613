import { someNode, withInputs } from '../../core/tree.js';
import { isFloating, isNumberLike, isText } from '../../core/types.js';
import { aggregateFunction } from '../../functions/registry.js';
import { mayOverflow, rollsUpInAnyOrder, rollupOf } from '../../logical/aggregates.js';
import { call } from '../../logical/build.js';
import { expressionKey } from '../../logical/canonical.js';
import type { AggregateCall, Column, Expr, Named } from '../../logical/expression.js';
import {
  argumentsOf,
  columnsIn,
  definitionsOf,
  idsOf,
  isCall,
  isLiteral,
  literal,
  named,
  passed,
  readsOnly,
  substitute,
} from '../../logical/expression.js';
import type { Join, Plan } from '../../logical/plan.js';
import { aggregate, expressionsOf, keepColumns, outputIdsOf, project } from '../../logical/plan.js';
import { canFail, isDeterministic } from '../../logical/properties.js';
import { estimateOf, groupCountOf } from '../estimates.js';

/** With fewer rows, another step costs more than it can save. */
const MIN_ROWS = 50_000;
const MIN_ROWS_PER_GROUP = 4;
const MAX_DEPTH = 32;

type PartialCall = Named<AggregateCall>;

const shrinks = (input: Plan, keys: readonly Column[]) =>
  groupCountOf(input, keys) * MIN_ROWS_PER_GROUP <= estimateOf(input).rowCount;

/** Grouping makes -0.0 into 0.0, which the operators above could tell apart. */
const survivesGrouping = ({ type }: Column) => isText(type) || (isNumberLike(type) && !isFloating(type));

/** Below a join it sees rows that the join would remove, so it must not fail on any. */
const isHarmless = (partial: AggregateCall) => !canFail(partial) && !mayOverflow(partial);

/** The inputs of which each row gives the same output rows, with its own values in them, however often it is repeated. */
function groupableSides({ joinType }: Join): number[] {
  if (joinType === 'inner') return [0, 1];
  if (joinType === 'right') return [1];
  return joinType === 'full' ? [] : [0];
}

/** Gives `plan` with only the columns that are `kept`, and those of `partials`. Undefined if there is no good place. */
function withPartials(
  plan: Plan,
  kept: readonly Column[],
  partials: readonly PartialCall[],
  depth: number,
): Plan | undefined {
  const isPassedThrough = plan.kind === 'Project' || plan.kind === 'Filter' || plan.kind === 'Join';
  if (!isPassedThrough || depth > MAX_DEPTH || !expressionsOf(plan).every(isDeterministic)) return undefined;

  if (plan.kind === 'Project') {
    const keptIds = idsOf(kept);
    const items = plan.items.filter(({ column }) => keptIds.has(column.id));
    const definitions = definitionsOf(plan.items);
    const inner = partials.map(({ column, expr }) => ({
      column,
      expr: substitute(expr, definitions) as AggregateCall,
    }));
    if (!inner.every(({ expr }) => isHarmless(expr))) return undefined;
    const input = withPartials(plan.inputs[0], columnsIn(items.map(({ expr }) => expr)), inner, depth + 1);
    return input && project(input, [...items, ...partials.map(({ column }) => passed(column))]);
  }

  const needed = columnsIn([...kept, plan.condition]);
  if (plan.kind === 'Filter') {
    const input = withPartials(plan.inputs[0], needed, partials, depth + 1);
    return input && withInputs(plan, [input]);
  }

  const rowsOf = (side: number) => estimateOf(plan.inputs[side]).rowCount;
  const [side] = groupableSides(plan)
    .filter((each) => partials.every(({ expr }) => readsOnly(expr, outputIdsOf(plan.inputs[each]))))
    .sort((a, b) => rowsOf(b) - rowsOf(a));
  if (side === undefined || rowsOf(side) < MIN_ROWS) return undefined;

  const input = plan.inputs[side];
  const ownIds = outputIdsOf(input);
  const keys = needed.filter(({ id }) => ownIds.has(id));
  let grouped = withPartials(input, keys, partials, depth + 1);
  // Without keys an aggregate would make a row of none.
  if (!grouped && keys.length > 0 && keys.every(survivesGrouping) && shrinks(input, keys))
    grouped = { ...aggregate(input, keys.map(passed), partials), mayRepeatGroups: true };
  if (!grouped) return undefined;
  const joined = withInputs(plan, plan.inputs.with(side, grouped));
  return keepColumns(joined, [...kept, ...partials.map(({ column }) => column)]);
}

/** Writes the aggregates of a plan as rollups of partial ones, and gathers those. */
class Splitter {
  readonly #partials = new Map<string, PartialCall>();

  constructor(private readonly input: Plan) {}

  get partials(): PartialCall[] {
    return [...this.#partials.values()];
  }

  /**
   * A condition on a small table stays above the join: sum(CASE WHEN c THEN x END) becomes the rollup of
   * CASE WHEN c THEN sum(x) END. A FILTER does likewise.
   */
  rollupFor(whole: AggregateCall): AggregateCall {
    const condition = whole.filtered ? whole.inputs.at(-1)! : undefined;
    if (!condition || !this.#isOfSmallTable(condition)) return rollupOf(whole, this.#resultOfPart(whole));
    const rollup = rollupOf(whole, this.#resultOfPart({ ...whole, filtered: false, inputs: argumentsOf(whole) }));
    return { ...rollup, filtered: true, inputs: [...rollup.inputs, condition] };
  }

  #resultOfPart(whole: AggregateCall): Expr {
    const [argument] = whole.inputs;
    const isSplit = argumentsOf(whole).length === 1 && isCall(argument, 'case');
    const branches = isSplit ? argument.inputs : [];
    const isCondition = (i: number) => i % 2 === 0 && i < branches.length - 1;
    if (!isSplit || !branches.every((branch, i) => !isCondition(i) || this.#isOfSmallTable(branch)))
      return this.#columnFor(whole);

    const skipsNulls = !aggregateFunction(whole.name).overloads[whole.overload].seesNulls;
    const resultOf = (value: Expr) =>
      skipsNulls && isLiteral(value, null)
        ? literal(null, whole.type)
        : this.#columnFor({ ...whole, inputs: whole.inputs.with(0, value) });
    return call('case', ...branches.map((branch, i) => (isCondition(i) ? branch : resultOf(branch))));
  }

  #isOfSmallTable(condition: Expr): boolean {
    const { domains, rowCount } = estimateOf(this.input);
    const isSmall = ({ id }: Column) => (domains.get(id)?.tableRows ?? rowCount) * MIN_ROWS_PER_GROUP <= rowCount;
    return columnsIn([condition]).every(isSmall);
  }

  #columnFor(partial: AggregateCall): Column {
    const key = expressionKey(partial);
    if (!this.#partials.has(key)) this.#partials.set(key, named(partial, partial.name.replace('$', '')));
    return this.#partials.get(key)!.column;
  }
}

/**
 * Before: Aggregate(name, sum(x), Join(facts, names)). After: the same over Join(Aggregate(key, sum(x), facts), names),
 * so that the join and the costly keys see groups rather than rows (Yan and Larson, "Eager Aggregation", VLDB 1995).
 */
export function aggregateBeforeJoin(plan: Plan): Plan {
  if (plan.kind !== 'Aggregate') return plan;
  const [input] = plan.inputs;
  const mergesCheaply = ({ expr }: PartialCall) => rollsUpInAnyOrder(expr) && expr.type.kind !== 'array';
  const applies =
    someNode(input, ({ kind }) => kind === 'Join') &&
    plan.aggregates.every(mergesCheaply) &&
    expressionsOf(plan).every(isDeterministic) &&
    estimateOf(input).rowCount >= MIN_ROWS;
  if (!applies) return plan;

  const splitter = new Splitter(input);
  const rollups = plan.aggregates.map(({ column, expr }) => ({ column, expr: splitter.rollupFor(expr) }));
  const { partials } = splitter;
  if (!partials.every(({ expr }) => isHarmless(expr))) return plan;
  const inputIds = outputIdsOf(input);
  const kept = columnsIn([...plan.groups, ...rollups].map(({ expr }) => expr)).filter(({ id }) => inputIds.has(id));
  const grouped = withPartials(input, kept, partials, 0);
  return grouped ? aggregate(grouped, plan.groups, rollups) : plan;
}
