import { nodesOf } from '../../core/tree.js';
import { isNumberLike } from '../../core/types.js';
import { mayOverflow, rollsUp } from '../../logical/aggregates.js';
import {
  allOf,
  columnsIn,
  conjunctsOf,
  contains,
  definitionsOf,
  type Expr,
  isCall,
  type Named,
  readsOnly,
  substitute,
} from '../../logical/expression.js';
import type { Aggregate } from '../../logical/plan.js';
import {
  expressionsOf,
  filter,
  type Join,
  type JoinType,
  outputIdsOf,
  outputOf,
  type Plan,
  padsLeft,
  padsRight,
} from '../../logical/plan.js';
import { canFail, isCostly, isDeterministic, rejectsNulls } from '../../logical/properties.js';
import {
  decidesByGroup,
  dropsUnmatched,
  needsJoin,
  partitionColumnsOf,
  treatsEqualValuesAlike,
} from '../conditions-below.js';

const MAX_SUBSTITUTED_NODES = 30;
/** Each input of a union gets a copy, so a chain of unions and filters would grow quadratically. */
const MAX_COPIED_CONDITIONS = 16;

/**
 * Splits conditions into those that may move and those that stay. One that can fail never passes one that stays.
 * A subquery that becomes a join stays too, since it is best placed after the joins that it is written over.
 */
function splitByMovability(
  conditions: readonly Expr[],
  canMove: (condition: Expr) => boolean,
): [moved: Expr[], kept: Expr[]] {
  const moved: Expr[] = [];
  const kept: Expr[] = [];
  const arePure = conditions.every(isDeterministic);
  for (const condition of conditions) {
    const moves = arePure && !needsJoin(condition) && (kept.length === 0 || !canFail(condition)) && canMove(condition);
    (moves ? moved : kept).push(condition);
  }
  return [moved, kept];
}

function throughItems(plan: Plan, items: readonly Named[], conditions: readonly Expr[]): [Plan, Expr[]] {
  const definitions = definitionsOf(items);
  const isCheap = (expr: Expr | undefined) =>
    expr !== undefined &&
    nodesOf(expr).length <= MAX_SUBSTITUTED_NODES &&
    !isCostly(expr) &&
    !contains(expr, 'Subquery');
  const substituted = (condition: Expr) => substitute(condition, definitions);
  const staysSmall = (condition: Expr) =>
    columnsIn([condition]).every(({ id }) => definitions.get(id)?.inputs.length === 0) ||
    isCheap(substituted(condition));
  const isPure = items.every(({ expr }) => isDeterministic(expr));
  const [moved, kept] = splitByMovability(
    conditions,
    (condition) =>
      isPure &&
      columnsIn([condition]).every(({ id }) => isCheap(definitions.get(id))) &&
      staysSmall(condition) &&
      (plan.kind !== 'Aggregate' || items.every(({ column }) => treatsEqualValuesAlike(condition, column))),
  );
  return [{ ...plan, inputs: [filter(plan.inputs[0], moved.map(substituted))] }, kept];
}

/** An outer join is an inner one where a filter above it drops the rows that it pads. */
function joinTypeUnder({ joinType, inputs }: Join, conditions: readonly Expr[]): JoinType {
  if (joinType !== 'left' && joinType !== 'right' && joinType !== 'full') return joinType;
  const [left, right] = inputs.map(
    (input) => !conditions.some((condition) => rejectsNulls(condition, outputIdsOf(input))),
  );
  const keepsLeftPadding = padsLeft(joinType) && left;
  const keepsRightPadding = padsRight(joinType) && right;
  return keepsLeftPadding ? (keepsRightPadding ? 'full' : 'right') : keepsRightPadding ? 'left' : 'inner';
}

/** Moves conditions into the join's inputs. One that can fail stays, so that it sees only rows that found a match. */
function intoSides(join: Join, conditions: readonly Expr[], toLeft: boolean, toRight: boolean): [Join, Expr[]] {
  const [leftIds, rightIds] = join.inputs.map(outputIdsOf);
  const [left, others] = splitByMovability(
    conditions,
    (condition) => toLeft && readsOnly(condition, leftIds) && !canFail(condition),
  );
  const [right, kept] = splitByMovability(
    others,
    (condition) => toRight && readsOnly(condition, rightIds) && !canFail(condition),
  );
  return [
    kept.length === conditions.length
      ? join
      : { ...join, inputs: [filter(join.inputs[0], left), filter(join.inputs[1], right)] },
    kept,
  ];
}

function throughJoin(original: Join, conditions: readonly Expr[]): [Plan, Expr[]] {
  if (!isDeterministic(original.condition)) return [original, [...conditions]];
  const joinType = joinTypeUnder(original, conditions);
  const takesRight = joinType === 'inner' || joinType === 'right';
  const [join, rest] = intoSides(
    joinType === original.joinType ? original : { ...original, joinType },
    conditions,
    !padsLeft(joinType),
    takesRight,
  );
  const [merged, kept] = splitByMovability(rest, () => joinType === 'inner');
  return [
    merged.length === 0 ? join : { ...join, condition: allOf([...conjunctsOf(join.condition), ...merged]) },
    kept,
  ];
}

function intoInput(plan: Plan, conditions: readonly Expr[], canMove: (condition: Expr) => boolean): [Plan, Expr[]] {
  const isPure = expressionsOf(plan).every(isDeterministic);
  const [moved, kept] = splitByMovability(conditions, (condition) => isPure && canMove(condition));
  return [{ ...plan, inputs: [filter(plan.inputs[0], moved)] }, kept];
}

/** Dropping only the group of NULLs early would keep the aggregate from being shared with another use of its CTE. */
const sparesLittle = ({ aggregates }: Aggregate, conditions: readonly Expr[]) =>
  conditions.every((condition) => isCall(condition, 'isnotnull')) &&
  aggregates.every(({ expr }) => isNumberLike(expr.type) && rollsUp(expr) && !mayOverflow(expr));

function pushThrough(plan: Plan, conditions: readonly Expr[]): [Plan, Expr[]] | undefined {
  switch (plan.kind) {
    case 'Project':
      return throughItems(plan, plan.items, conditions);
    case 'Aggregate':
      if (sparesLittle(plan, conditions)) return undefined;
      return plan.groups.length > 0 && plan.aggregates.every(({ expr }) => isDeterministic(expr))
        ? throughItems(plan, plan.groups, conditions)
        : undefined;
    case 'Join':
      return throughJoin(plan, conditions);
    case 'Sort':
    case 'Repartition':
      return intoInput(plan, conditions, () => true);
    // Whole partitions may go; single rows may not, since their neighbours see them.
    case 'Window':
      return intoInput(plan, conditions, (condition) => decidesByGroup(condition, partitionColumnsOf(plan)));
    case 'Expand':
    case 'Generate':
    case 'LateralJoin': {
      const inputIds = outputIdsOf(plan.inputs[0]);
      return intoInput(plan, conditions, (condition) => readsOnly(condition, inputIds) && !canFail(condition));
    }
    case 'Union': {
      const [moved, kept] = splitByMovability(conditions, () => conditions.length <= MAX_COPIED_CONDITIONS);
      const into = (input: Plan) => {
        const columns = new Map(plan.output.map(({ id }, i) => [id, outputOf(input)[i]]));
        return filter(
          input,
          moved.map((condition) => substitute(condition, columns)),
        );
      };
      return [{ ...plan, inputs: plan.inputs.map(into) }, kept];
    }
    default:
      return undefined;
  }
}

/** Moves filters, and the one-sided parts of join conditions, one node down. Run it from the top. */
export function pushFilters(plan: Plan): Plan {
  if (plan.kind === 'Join') {
    const { joinType } = plan;
    const [join, kept] = intoSides(
      plan,
      conjunctsOf(plan.condition),
      dropsUnmatched(joinType, 0),
      dropsUnmatched(joinType, 1),
    );
    return join === plan ? plan : { ...join, condition: allOf(kept) };
  }
  if (plan.kind !== 'Filter') return plan;
  let [input] = plan.inputs;
  let conditions = conjunctsOf(plan.condition);
  while (input.kind === 'Filter' && isDeterministic(input.condition) && isDeterministic(plan.condition)) {
    conditions = [...conjunctsOf(input.condition), ...conditions];
    input = input.inputs[0];
  }
  if (conditions.length === 0) return pushFilters(input);
  const [moved, kept] = pushThrough(input, conditions) ?? [input, conditions];
  const isSame = kept.length === conditions.length && (input.kind !== 'Join' || moved === input);
  if (isSame) return input === plan.inputs[0] ? plan : filter(input, conditions);
  return filter(moved.kind === 'Join' ? pushFilters(moved) : moved, kept);
}
