import { type Column, columnsIn, idsOf, isLiteral, isPassed, type Named } from '../../logical/expression.js';
import { expressionsOf, type Join, keepColumns, outputOf, type Plan, withItems } from '../../logical/plan.js';
import { canFail, holdsFailingCode, isDeterministic } from '../../logical/properties.js';
import { givesRowsOf } from '../conditions-below.js';
import { estimateOf } from '../estimates.js';

/** Below this many rows, evaluating an expression once for each costs nothing worth saving. */
const FEW_ROWS = 1000;
const MAX_FAN_OUT = 4;

/** A join repeats the rows of a much smaller input, so computing a column after it would multiply the work. */
function multipliesRows({ joinType, inputs, condition }: Join, inputIndex: number): boolean {
  if (joinType !== 'inner' && joinType !== 'left' && joinType !== 'right') return false;
  const otherRows = estimateOf(inputs[1 - inputIndex]).rowCount;
  if (otherRows <= FEW_ROWS) return false;
  return isLiteral(condition, true) || otherRows > estimateOf(inputs[inputIndex]).rowCount * MAX_FAN_OUT;
}

/** Whether the columns of that input can as well be computed from the rows that `plan` gives. */
const carriesRowsOf = (plan: Plan, inputIndex: number) =>
  plan.kind === 'Join' ? givesRowsOf(plan.joinType, inputIndex) : plan.kind === 'Filter' || plan.kind === 'Limit';

/** `core` computes what is read, and passes all else on. The `layers` compute the rest from it, one after another. */
type Split = Readonly<{ core: Plan; layers: readonly (readonly Named[])[] }>;

const withLayer = (input: Plan, items: readonly Named[]) => (items.length > 0 ? withItems(input, items) : input);

/** Splits the projections at the top of `root`, if something in them can fail and is not among `read`. */
function splitProjections(root: Plan, read: readonly Column[]): Split | undefined {
  const readIds = idsOf(read);
  const early: ((input: Plan) => Plan)[] = [];
  const late: Named[][] = [];
  let source = root;
  for (; source.kind === 'Project' || source.kind === 'Sort'; source = source.inputs[0]) {
    const plan = source;
    const computed = plan.kind === 'Project' ? plan.items.filter((item) => !isPassed(item)) : [];
    const stays = ({ column, expr }: Named) => readIds.has(column.id) || !isDeterministic(expr);
    const staying = computed.filter(stays);
    early.unshift((input) => (plan.kind === 'Sort' ? { ...plan, inputs: [input] } : withLayer(input, staying)));
    late.unshift(computed.filter((item) => !stays(item)));
    for (const { id } of columnsIn((plan.kind === 'Sort' ? plan.keys : staying).map(({ expr }) => expr)))
      readIds.add(id);
  }
  if (!late.flat().some(({ expr }) => canFail(expr))) return undefined;
  return { core: early.reduce<Plan>((input, build) => build(input), source), layers: late };
}

/**
 * Before: Join(a.k = b.k, Project(k, int(s) AS n, a), b). After: Project(int(s) AS n, ..., Join(a.k = b.k, a, b)),
 * and likewise for a Filter or a Limit. A row that is removed then raises no error, as in Spark, whose generated code
 * computes a column where it is first read.
 */
export function deferFailingItems(plan: Plan): Plan {
  const splits = plan.inputs.map((input, i) => {
    if (!carriesRowsOf(plan, i) || !holdsFailingCode(input)) return undefined;
    const split = splitProjections(input, columnsIn(expressionsOf(plan)));
    return split && plan.kind === 'Join' && multipliesRows(plan, i) ? undefined : split;
  });
  if (splits.every((split) => split === undefined)) return plan;
  const inputs = plan.inputs.map((input, i) => splits[i]?.core ?? input);
  const layers = splits.flatMap((split) => split?.layers ?? []);
  return keepColumns(layers.reduce(withLayer, { ...plan, inputs }), outputOf(plan));
}
