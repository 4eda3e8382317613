// Writes a query's expressions in terms of what a cached relation holds.
import { replaceNodes } from '../../core/tree.js';
import { expressionKey } from '../../logical/canonical.js';
import type { Column, Expr, Named } from '../../logical/expression.js';
import type { Facts } from './facts.js';

export class Rewriter {
  /** The first column that a rewrite could not get. Once it is set, no result is to be used. */
  missing: Column | undefined;
  readonly #held: ReadonlyMap<string, Column>;

  /** `facts` must hold on the rows on which the results are evaluated. `hidden` are the columns that the relation replaces. */
  constructor(
    held: readonly Named[],
    private readonly facts: Facts,
    private readonly hidden: ReadonlySet<number>,
  ) {
    this.#held = new Map(held.map(({ column, expr }) => [this.keyOf(expr), column]));
  }

  keyOf(expr: Expr): string {
    return expressionKey(this.facts.canonical(expr));
  }

  rewrite = (expr: Expr): Expr =>
    replaceNodes(this.facts.canonical(expr), (node) => {
      // Some functions need their constants to stay constants.
      const held = node.kind === 'Literal' ? node : this.#held.get(expressionKey(node));
      if (held || node.kind !== 'Column') return held;
      const visible = this.facts.equalsOf(node).find(({ id }) => !this.hidden.has(id));
      if (!visible) this.missing ??= node;
      return visible ?? node;
    });
}
