// Moves the aggregate calls and grouping expressions of a query block into an Aggregate node.
import { type Span, SqlError } from '../core/errors.js';
import { replaceNodes } from '../core/tree.js';
import { expressionKey, uniqueExpressions } from '../logical/canonical.js';
import { type AggregateCall, type Expr, idsOf, type Named, named, passed } from '../logical/expression.js';
import { aggregate, outputOf, type Plan } from '../logical/plan.js';

export class Grouping {
  readonly #groups: ReadonlyMap<string, Named>;
  readonly #aggregates = new Map<string, Named<AggregateCall>>();
  readonly #inputIds: ReadonlySet<number>;

  constructor(
    private readonly input: Plan,
    groups: readonly Expr[],
  ) {
    this.#inputIds = idsOf(outputOf(input));
    this.#groups = new Map(
      uniqueExpressions(groups).map((expr) => [
        expressionKey(expr),
        expr.kind === 'Column' ? passed(expr) : named(expr, 'group'),
      ]),
    );
  }

  /** `expr` in terms of the Aggregate's output. */
  lift(expr: Expr, span?: Span): Expr {
    return replaceNodes(expr, (node) => {
      if (node.kind === 'Literal') return node;
      const key = expressionKey(node);
      if (node.kind === 'Aggregate' && !this.#aggregates.has(key)) this.#aggregates.set(key, named(node, node.name));
      const computed = this.#groups.get(key) ?? this.#aggregates.get(key);
      if (computed || node.kind !== 'Column' || !this.#inputIds.has(node.id)) return computed?.column;
      const condition = this.#groups.size === 0 ? 'MISSING_GROUP_BY' : 'MISSING_AGGREGATION';
      throw new SqlError(condition, `\`${node.name}\` is neither in GROUP BY nor inside an aggregate function.`, span);
    });
  }

  /** Call it after all expressions have been lifted. */
  plan(): Plan {
    return aggregate(this.input, [...this.#groups.values()], [...this.#aggregates.values()]);
  }
}
