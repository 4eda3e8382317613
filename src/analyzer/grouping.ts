// Moves the aggregate calls and grouping expressions of a query block into an Aggregate node.

import { type Span, SqlError } from '../core/errors.js';
import { replaceNodes, someNode, transformUp } from '../core/tree.js';
import { BIGINT, field, INT, TINYINT } from '../core/types.js';
import { refuseGrouping } from '../functions/grouping/markers.js';
import { expressionKey, uniqueExpressions } from '../logical/canonical.js';
import { computedFirst } from '../logical/evaluate-once.js';
import {
  type AggregateCall,
  type Call,
  type Column,
  type Expr,
  idsOf,
  isCall,
  literal,
  type Named,
  named,
  newColumn,
  passed,
} from '../logical/expression.js';
import { aggregate, outputOf, type Plan } from '../logical/plan.js';

const MAX_GROUPING_KEYS = 64;

const isGroupingCall = (expr: Expr): expr is Call => isCall(expr, 'grouping') || isCall(expr, 'grouping_id');
export const holdsGroupingCall = (expr: Expr) => someNode(expr, isGroupingCall);

export function rejectGroupingCalls(expr: Expr): void {
  if (holdsGroupingCall(expr)) refuseGrouping();
}

/** Makes the error for a column that is neither grouped nor aggregated. */
export type UngroupedError = (column: Column) => SqlError;

export class Grouping {
  readonly #keys: readonly Expr[];
  readonly #groups: ReadonlyMap<string, Named>;
  readonly #aggregates = new Map<string, Named<AggregateCall>>();
  readonly #inputIds: ReadonlySet<number>;
  /** For each grouping set, whether it holds each key. */
  readonly #sets: readonly (readonly boolean[])[] | undefined;
  /** Tells the rows of the sets apart, also those of a set that is listed twice. */
  readonly #setNumber = newColumn(field('grouping_set', INT, false));
  /** The calls of `grouping` and `grouping_id`, with their value in each set. */
  readonly #markers = new Map<string, { column: Column; values: readonly Expr[] }>();

  constructor(
    private readonly input: Plan,
    groups: readonly Expr[],
    sets?: readonly (readonly Expr[])[],
  ) {
    this.#inputIds = idsOf(outputOf(input));
    this.#keys = uniqueExpressions(groups);
    const groupFor = (expr: Expr): Named => {
      if (sets) return passed(newColumn(field(expr.kind === 'Column' ? expr.name : 'group', expr.type)));
      return expr.kind === 'Column' ? passed(expr) : named(expr, 'group');
    };
    this.#groups = new Map(this.#keys.map((expr) => [expressionKey(expr), groupFor(expr)]));
    if (sets && this.#keys.length > MAX_GROUPING_KEYS)
      throw new SqlError(
        'GROUPING_SIZE_LIMIT_EXCEEDED',
        `Grouping sets can have at most ${MAX_GROUPING_KEYS} expressions.`,
      );
    if (sets?.flat().some((expr) => !this.#groups.has(expressionKey(expr))))
      throw new SqlError('_LEGACY_ERROR_TEMP_1006', 'GROUPING SETS names an expression that GROUP BY does not list.');
    this.#sets = sets?.map((set) =>
      [...this.#groups.keys()].map((key) => set.some((expr) => expressionKey(expr) === key)),
    );
  }

  /** `expr` in terms of the Aggregate's output. */
  lift(expr: Expr, span?: Span, ungroupedError?: UngroupedError): Expr {
    const lifted = replaceNodes(expr, (node) => {
      if (node.kind === 'Literal' && !this.#sets) return node;
      if (isGroupingCall(node)) return this.#groupingValue(node);
      const key = expressionKey(node);
      if (node.kind === 'Aggregate' && !this.#aggregates.has(key))
        this.#aggregates.set(key, named(this.#withGroupingValues(node), node.name));
      const computed =
        node.kind === 'Literal' && node !== expr ? undefined : (this.#groups.get(key) ?? this.#aggregates.get(key));
      if (computed || node.kind !== 'Column' || !this.#inputIds.has(node.id)) return computed?.column;
      if (
        !ungroupedError &&
        someNode(expr, (user) => user.kind === 'Subquery' && user.mode === 'scalar' && user.inputs.includes(node))
      )
        throw new SqlError(
          'SCALAR_SUBQUERY_IS_IN_GROUP_BY_OR_AGGREGATE_FUNCTION',
          `A subquery uses \`${node.name}\`, which is not in GROUP BY.`,
          span,
        );
      const condition = this.#groups.size === 0 && !this.#sets ? 'MISSING_GROUP_BY' : 'MISSING_AGGREGATION';
      throw (
        ungroupedError?.(node) ??
        new SqlError(condition, `\`${node.name}\` is neither in GROUP BY nor inside an aggregate function.`, span)
      );
    });
    // A key that a set leaves out is NULL, whatever it was when the calls around it were typed.
    const mayBeNull = (node: Expr) =>
      !node.nullable && node.inputs.some(({ nullable }) => nullable) ? { ...node, nullable: true } : node;
    return this.#sets ? transformUp(lifted, mayBeNull) : lifted;
  }

  #withGroupingValues(call: AggregateCall): AggregateCall {
    return replaceNodes<Expr>(call, (node) =>
      isGroupingCall(node) ? this.#groupingValue(node) : undefined,
    ) as AggregateCall;
  }

  #groupingValue(groupingCall: Call): Expr {
    if (!this.#sets) rejectGroupingCalls(groupingCall);
    const keys = [...this.#groups.keys()];
    const indexes = groupingCall.inputs.map((input) => keys.indexOf(expressionKey(input)));
    const isId = groupingCall.name === 'grouping_id';
    if (isId && indexes.length > 0 && `${indexes}` !== `${[...keys.keys()]}`)
      throw new SqlError(
        'GROUPING_ID_COLUMN_MISMATCH',
        '`grouping_id` takes no arguments, or all grouping expressions in their order.',
        groupingCall.span,
      );
    if (indexes.includes(-1))
      throw new SqlError(
        'GROUPING_COLUMN_MISMATCH',
        '`grouping` takes one of the grouping expressions.',
        groupingCall.span,
      );
    const values = this.#sets!.map((set) =>
      isId
        ? literal(
            BigInt.asIntN(
              64,
              set.reduce((bits, isKept) => bits * 2n + BigInt(!isKept), 0n),
            ),
            BIGINT,
          )
        : literal(Number(!set[indexes[0]]), TINYINT),
    );
    const key = expressionKey(groupingCall);
    if (!this.#markers.has(key)) this.#markers.set(key, { column: newColumn(groupingCall), values });
    return this.#markers.get(key)!.column;
  }

  /** Call it after all expressions have been lifted. */
  plan(): Plan {
    const groups = [...this.#groups.values()];
    const aggregates = [...this.#aggregates.values()];
    if (!this.#sets) return aggregate(this.input, groups, aggregates);
    const markers = [...this.#markers.values()];
    const columns = [...groups.map(({ column }) => column), this.#setNumber, ...markers.map(({ column }) => column)];
    const { plan: input, rewrite } = computedFirst(this.input, this.#keys);
    const projections = this.#sets.map((set, number) => [
      ...this.#keys.map((key, i) => (set[i] ? rewrite(key) : literal(null, key.type))),
      literal(number, INT),
      ...markers.map(({ values }) => values[number]),
    ]);
    return aggregate({ kind: 'Expand', inputs: [input], columns, projections }, columns.map(passed), aggregates);
  }
}
