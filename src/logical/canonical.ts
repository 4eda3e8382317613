// Canonical forms. Equal keys mean equal results: names and column ids are gone, and commutative operands are sorted.
// Long keys are SHA-256 digests, so they are compared in place of the trees.
import { hash } from 'node:crypto';
import { foldUp } from '../core/tree.js';
import { isNumeric, typeSql } from '../core/types.js';
import { identityKey } from '../core/values.js';
import { scalarFunction } from '../functions/registry.js';
import type { Column, Expr } from './expression.js';
import { expressionsOf, outputOf, type Plan, type Values } from './plan.js';

const MAX_PLAIN_LENGTH = 160;

export const digest = (text: string) => hash('sha256', text, 'base64url');

function orderedOperands(expr: Expr, keys: string[]): string[] {
  if (expr.kind !== 'Call') return keys;
  if (expr.name === 'in') return [keys[0], ...[...new Set(keys.slice(1))].sort()];
  const isArithmetic = expr.name === '+' || expr.name === '*';
  const maySwap = scalarFunction(expr.name).commutative && (!isArithmetic || isNumeric(expr.type));
  return maySwap || expr.name === 'and' || expr.name === 'or' ? keys.sort() : keys;
}

function headOf(expr: Expr, columnKey: (column: Column) => string): string {
  switch (expr.kind) {
    case 'Literal':
      return `${typeSql(expr.type)}:${identityKey(expr.value)}`;
    case 'Column':
      return columnKey(expr);
    case 'Call':
      return `${scalarFunction(expr.name).javascriptIdentity ?? expr.name}/${expr.overload}:${typeSql(expr.type)}${expr.zone ? `@${expr.zone}` : ''}`;
    case 'Aggregate':
      return `${expr.name}/${expr.overload}:${typeSql(expr.type)}:${expr.distinct}:${expr.filtered}@${expr.zone ?? ''}`;
    case 'Window': {
      const { name, overload, zone, ignoreNulls, argumentCount, partitionCount, frame } = expr;
      const order = expr.order.map(({ ascending, nullsFirst }) => `${+ascending}${+nullsFirst}`);
      return `over:${[name, overload, typeSql(expr.type), zone, ignoreNulls, argumentCount, partitionCount, frame.unit, frame.start, frame.end]}:${order}`;
    }
    case 'Subquery':
      return `${expr.mode}:${expr.testedCount}:${planKey(expr.plan)}`;
    case 'Outer':
      return `outer${expr.index}`;
    case 'Lambda':
      return `lambda${expr.slots}`;
    case 'Variable':
      return `variable${expr.slot}`;
  }
}

const combineWith = (columnKey: (column: Column) => string) => (expr: Expr, inputs: string[]) => {
  const key =
    inputs.length === 0 ? headOf(expr, columnKey) : `${headOf(expr, columnKey)}(${orderedOperands(expr, inputs)})`;
  return key.length > MAX_PLAIN_LENGTH ? digest(key) : key;
};

/** The key of an expression, with its columns named by `columnKey`. */
export const expressionKeyWith = (expr: Expr, columnKey: (column: Column) => string) =>
  foldUp(expr, combineWith(columnKey));

const byId = combineWith(({ id }) => `#${id}`);
const expressionKeys = new WeakMap<Expr, string>();

/** Compares expressions within one plan. */
export const expressionKey = (expr: Expr) => foldUp(expr, byId, expressionKeys);

export const uniqueExpressions = <E extends Expr>(exprs: readonly E[]): E[] => [
  ...new Map(exprs.map((expr) => [expressionKey(expr), expr])).values(),
];

const rowsKeys = new WeakMap<Values['rows'], string>();

/** A DataFrame brings the same rows, which may be many, to each of its queries. */
function rowsKey(rows: Values['rows']): string {
  if (!rowsKeys.has(rows)) rowsKeys.set(rows, digest(identityKey(rows)));
  return rowsKeys.get(rows)!;
}

/** What defines a node apart from its inputs and expressions. */
function traitsOf(plan: Plan): unknown {
  switch (plan.kind) {
    case 'Scan':
      return [plan.table.identity, plan.ordinals];
    case 'InMemoryRelation':
      return [plan.relation.identity, plan.ordinals];
    case 'SharedScan':
      return [plan.shared.key, plan.ordinals];
    case 'Values':
      return [plan.output.map(({ type }) => typeSql(type)), rowsKey(plan.rows)];
    case 'Range':
      return `${[plan.start, plan.end, plan.step, plan.partitionCount, plan.output.length]}`;
    case 'Expand':
      return plan.projections.length;
    case 'Generate':
      return [plan.shape.isOuter, plan.shape.hasPosition, plan.shape.unpacks];
    case 'Recursion':
      return `${[plan.depth, plan.maxLevels, plan.maxRows, plan.wantedRows]}`;
    case 'RecursiveReference':
      return [plan.depth, plan.output.map(({ type }) => typeSql(type))];
    case 'LateralJoin':
    case 'Join':
      return plan.joinType;
    case 'Aggregate':
      return plan.groups.length;
    case 'Sort':
      return plan.keys.map(({ ascending, nullsFirst }) => [ascending, nullsFirst]);
    case 'Repartition':
      return [plan.count, plan.shuffles];
    case 'Limit':
      return [plan.limit, plan.offset];
    case 'Window':
    case 'Project':
    case 'Filter':
    case 'Union':
    case 'View':
      return null;
  }
}

function combinePlan(plan: Plan, inputs: string[]): string {
  if (plan.kind === 'View') return inputs[0];
  const positions = new Map<number, number>();
  let position = 0;
  for (const visible of plan.kind === 'LateralJoin' ? [plan] : plan.inputs) {
    const columns = outputOf(visible);
    for (let i = 0; i < columns.length; i++) positions.set(columns[i].id, position++);
  }
  const combine = combineWith(({ id }) => `$${positions.get(id)}`);
  const done = new Map<Expr, string>();
  const exprs = expressionsOf(plan).map((expr) => foldUp(expr, combine, done));
  return digest(JSON.stringify([plan.kind, traitsOf(plan), exprs, inputs]));
}

const planKeys = new WeakMap<Plan, string>();

/** Equal for plans that give the same columns in the same order from the same sources. */
export const planKey = (plan: Plan): string => foldUp(plan, combinePlan, planKeys);
