// Resolved plans as EXPLAIN prints them.

import { UTC } from '../core/time-zone.js';
import { foldUp } from '../core/tree.js';
import { typeName } from '../core/types.js';
import { formatValue } from '../core/value-text.js';
import { writtenName } from '../functions/registry.js';
import {
  type Call,
  type Column,
  directionSql,
  type Expr,
  type Frame,
  isLiteral,
  isPassed,
  type Named,
  type SortKey,
  windowParts,
} from './expression.js';
import type { JoinType, Plan } from './plan.js';

const MAX_LISTED = 25;

export const JOIN_NAMES: Readonly<Record<JoinType, string>> = {
  inner: 'Inner',
  left: 'LeftOuter',
  right: 'RightOuter',
  full: 'FullOuter',
  semi: 'LeftSemi',
  anti: 'LeftAnti',
  single: 'LeftSingle',
  mark: 'ExistenceJoin',
};

const shortened = (items: readonly string[]) =>
  (items.length > MAX_LISTED
    ? [...items.slice(0, MAX_LISTED - 1), `... ${items.length - MAX_LISTED + 1} more fields`]
    : items
  ).join(', ');

export const bracketed = (items: readonly string[]) => `[${shortened(items)}]`;

function callText({ name, type }: Call, args: readonly string[]): string {
  if (name === 'cast' || name === 'try_cast') return `${name}(${args[0]} as ${typeName(type)})`;
  if (name === 'and' || name === 'or' || /^[^\w$]/.test(name)) return `(${args.join(` ${name.toUpperCase()} `)})`;
  if (name === 'not') return `NOT ${args[0]}`;
  if (name === 'in') return `${args[0]} IN (${shortened(args.slice(1))})`;
  if (name !== 'case') return `${writtenName(name).replace('$', '')}(${shortened(args)})`;
  const words = args.map((arg, i) => `${i === args.length - 1 ? 'ELSE' : i % 2 === 0 ? 'WHEN' : 'THEN'} ${arg}`);
  return `CASE ${words.join(' ')} END`;
}

function frameText({ unit, start, end }: Frame): string {
  const boundText = (bound: Frame['start']) => {
    if (bound === 0 || bound === 'value') return bound === 0 ? 'CURRENT ROW' : 'OFFSET';
    return `${Number.isFinite(bound) ? Math.abs(bound) : 'UNBOUNDED'} ${bound < 0 ? 'PRECEDING' : 'FOLLOWING'}`;
  };
  return `${unit.toUpperCase()} BETWEEN ${boundText(start)} AND ${boundText(end)}`;
}

/** Numbers columns and subqueries as it meets them, so that one plan always prints the same. */
export class Printer {
  readonly #seen = new Set<object>();
  readonly #numbers = new Map<unknown, number>();

  numberOf(identity: unknown): number {
    if (!this.#numbers.has(identity)) this.#numbers.set(identity, this.#numbers.size);
    return this.#numbers.get(identity)!;
  }

  /** A shared plan is drawn under its first scan only. */
  isFirstSight(shared: object): boolean {
    const isNew = !this.#seen.has(shared);
    this.#seen.add(shared);
    return isNew;
  }

  column = ({ name, id, type }: Column) => `${name}#${this.numberOf(id)}${type.kind === 'bigint' ? 'L' : ''}`;
  columns = (columns: readonly Column[]) => bracketed(columns.map(this.column));
  expr = (root: Expr): string => foldUp<Expr, string>(root, (expr, args) => this.#node(expr, args));
  exprs = (exprs: readonly Expr[]) => bracketed(exprs.map(this.expr));
  items = (items: readonly Named[]) =>
    bracketed(
      items.map((item) =>
        isPassed(item) ? this.column(item.column) : `${this.expr(item.expr)} AS ${this.column(item.column)}`,
      ),
    );
  sortKeys = (keys: readonly SortKey[]) => bracketed(keys.map((key) => `${this.expr(key.expr)} ${directionSql(key)}`));

  /** What an `Outer` is called: it differs between logical and physical plans. */
  outerName = (index: number) => `outer(${index})`;

  #node(expr: Expr, args: string[]): string {
    switch (expr.kind) {
      case 'Literal':
        return formatValue(expr.value, expr.type, UTC);
      case 'Column':
        return this.column(expr);
      case 'Call':
        return callText(expr, args);
      case 'Aggregate': {
        const condition = expr.filtered ? ` FILTER (WHERE ${args.pop()})` : '';
        return `${expr.name.replace('$', '')}(${expr.distinct ? 'distinct ' : ''}${args.join(', ')})${condition}`;
      }
      case 'Window': {
        const { partitionBy, orderBy } = windowParts(expr);
        const window = `${this.exprs(partitionBy)}, ${this.sortKeys(orderBy)}, ${frameText(expr.frame)}`;
        return `${expr.name.replace('$', '')}(${args.slice(0, expr.argumentCount).join(', ')}) OVER (${window})`;
      }
      case 'Subquery': {
        const subquery = `#${this.numberOf(expr.plan)} ${bracketed(args.slice(expr.testedCount))}`;
        if (expr.mode === 'in') return `${args.slice(0, expr.testedCount).join(', ')} IN (list${subquery})`;
        return `${expr.mode === 'scalar' ? 'scalar-subquery' : expr.mode}${subquery}`;
      }
      case 'Outer':
        return this.outerName(expr.index);
      case 'Lambda':
        return `(${expr.slots.map((slot) => `x_${slot}`).join(', ')}) -> ${args[0]}`;
      case 'Variable':
        return `x_${expr.slot}`;
    }
  }

  plan(plan: Plan): string {
    switch (plan.kind) {
      case 'Scan':
        return `Relation ${plan.table.label}${this.columns(plan.output)} ${plan.table.format}`;
      case 'InMemoryRelation':
        return `InMemoryRelation ${this.columns(plan.output)}, ${plan.relation.level.toPlanString()}`;
      case 'SharedScan':
        return `SharedScan ${this.columns(plan.output)}`;
      case 'Values':
        return plan.output.length === 0 && plan.rows.length === 1
          ? 'OneRowRelation'
          : `LocalRelation ${this.columns(plan.output)}`;
      case 'Range':
        return `Range (${plan.start}, ${plan.end}, step=${plan.step})`;
      case 'Project':
        return `Project ${this.items(plan.items)}`;
      case 'Filter':
        return `Filter ${this.expr(plan.condition)}`;
      case 'Join':
        return `Join ${JOIN_NAMES[plan.joinType]}${plan.mark ? `(${this.column(plan.mark)})` : ''}${isLiteral(plan.condition, true) ? '' : `, ${this.expr(plan.condition)}`}`;
      case 'Aggregate':
        return `Aggregate ${this.items(plan.groups)}, ${this.items(plan.aggregates)}`;
      case 'Sort':
        return `Sort ${this.sortKeys(plan.keys)}, true`;
      case 'Repartition':
        return `Repartition ${plan.count}, ${plan.shuffles}, ${this.exprs(plan.keys)}`;
      case 'Limit':
        return limitText(plan);
      case 'Union':
        return `Union ${this.columns(plan.output)}`;
      case 'Window':
        return `Window ${this.items(plan.items)}`;
      case 'Expand':
        return `Expand ${bracketed(plan.projections.map(this.exprs))}, ${this.columns(plan.columns)}`;
      case 'Generate':
        return `Generate ${this.expr(plan.source)}, ${plan.shape.isOuter}, ${this.columns(plan.columns)}`;
      case 'LateralJoin':
        return `LateralJoin ${this.expr(plan.subquery)}, ${JOIN_NAMES[plan.joinType]}, ${this.expr(plan.condition)}`;
      case 'Recursion':
        return `UnionLoop ${this.columns(plan.output)}`;
      case 'RecursiveReference':
        return `UnionLoopRef ${this.columns(plan.output)}`;
      case 'View':
        return `View ${plan.name}`;
    }
  }
}

export const limitText = ({ limit, offset }: { limit: number; offset: number }) =>
  [Number.isFinite(limit) && `Limit ${limit}`, offset > 0 && `Offset ${offset}`].filter(Boolean).join(', ');
