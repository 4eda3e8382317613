// Writes a query's expressions in terms of what a cached relation holds.

import { foldUp, withInputs } from '../../core/tree.js';
import { expressionKey } from '../../logical/canonical.js';
import type { Column, Expr, Named } from '../../logical/expression.js';
import type { Facts } from './facts.js';
import type { Buckets } from './time/buckets.js';
import { bucketsIn, comparisonFrom, functionFrom, nullTestFrom } from './time/buckets.js';

/** A column that the relation does not have, and the part of the query that needs it. */
export class Lack {
  constructor(
    readonly column: Column,
    readonly neededBy: Expr,
  ) {}
}

export class Rewriter {
  /** What the first `rewrite` that failed could not get. Once it is set, no result is to be used. */
  lack: Lack | undefined;
  readonly held: readonly Named[];
  readonly #columns: ReadonlyMap<string, Column>;
  #buckets: readonly Buckets[] | undefined;

  /** `facts` must hold on the rows on which the results are evaluated. `hidden` are the columns that the relation replaces. */
  constructor(
    held: readonly Named[],
    private readonly facts: Facts,
    private readonly hidden: ReadonlySet<number>,
  ) {
    this.held = held.map(({ column, expr }) => ({ column, expr: facts.canonical(expr) }));
    this.#columns = new Map(this.held.map(({ column, expr }) => [expressionKey(expr), column]));
  }

  get buckets(): readonly Buckets[] {
    this.#buckets ??= bucketsIn(this.held);
    return this.#buckets;
  }

  keyOf(expr: Expr): string {
    return expressionKey(this.facts.canonical(expr));
  }

  rewrite = (expr: Expr): Expr => {
    const result = this.#attempt(expr);
    if (!(result instanceof Lack)) return result;
    this.lack ??= result;
    return expr;
  };

  /** Leaves `lack` as it is. */
  tryRewrite = (expr: Expr): Expr | undefined => {
    const result = this.#attempt(expr);
    return result instanceof Lack ? undefined : result;
  };

  #attempt(expr: Expr): Expr | Lack {
    return foldUp<Expr, Expr | Lack>(this.facts.canonical(expr), (node, inputs) => this.#rewriteNode(node, inputs));
  }

  #rewriteNode(node: Expr, inputs: readonly (Expr | Lack)[]): Expr | Lack {
    // Some functions need their constants to stay constants.
    if (node.kind === 'Literal') return node;
    const held = this.#columns.get(expressionKey(node));
    if (held) return held;
    if (node.kind === 'Column')
      return this.facts.equalsOf(node).find(({ id }) => !this.hidden.has(id)) ?? new Lack(node, node);
    const lack = inputs.find((input) => input instanceof Lack);
    if (!lack) return withInputs<Expr>(node, inputs as Expr[]);
    const { buckets } = this;
    const fromBuckets =
      buckets.length > 0 &&
      (functionFrom(buckets, node) ?? comparisonFrom(buckets, node) ?? nullTestFrom(buckets, node));
    return fromBuckets || new Lack(lack.column, node);
  }
}
