// Resolved expressions. Every node keeps its children in `inputs`.
import type { SortOrder } from '../columnar/sort-words.js';
import type { Span } from '../core/errors.js';
import { nodesOf, replaceNodes, someNode } from '../core/tree.js';
import { BOOLEAN, type DataType, type Field } from '../core/types.js';
import type { Value } from '../core/values.js';
import type { Plan } from './plan.js';

type Node<K extends string, Fields> = Readonly<
  { kind: K; type: DataType; nullable: boolean; inputs: readonly Expr[] } & Fields
>;

export type { SortOrder };
export type SortKey = SortOrder & Readonly<{ expr: Expr }>;

export const directionSql = ({
  ascending,
  nullsFirst = ascending,
}: Readonly<{ ascending: boolean; nullsFirst?: boolean }>) =>
  `${ascending ? 'ASC' : 'DESC'} NULLS ${nullsFirst ? 'FIRST' : 'LAST'}`;

/** A volatile one is the clock or a fresh seed: analyzing the same text again gives another value. */
export type Literal = Node<'Literal', { value: Value; isVolatile?: true }>;
/** Identified by `id`; the name is for people. No plan gives one id twice. */
export type Column = Node<
  'Column',
  {
    id: number;
    name: string;
    /** Set for a CHAR(n) column of a table, and its aliases. */
    charLength?: number;
    metadata?: Field['metadata'];
  }
>;
/** `zone` is set when the result may depend on the time zone. */
export type Call = Node<'Call', { name: string; overload: number; zone?: string; span?: Span }>;
/** Its inputs are the arguments and then, if `filtered`, the FILTER condition. */
export type AggregateCall = Node<
  'Aggregate',
  { name: string; overload: number; distinct: boolean; filtered: boolean; zone?: string }
>;
/**
 * Its inputs are the values that an IN tests and then the arguments: what `plan` uses of the enclosing query.
 * So rewrites of the enclosing query need not look inside.
 */
export type Subquery = Node<
  'Subquery',
  { mode: 'scalar' | 'exists' | 'in' | 'lateral'; plan: Plan; testedCount: number }
>;
/**
 * A value that is the same for all rows, but unknown while planning: an argument of the nearest enclosing subquery, or a
 * hole in a plan template. In a physical plan it is the result of one of the plan's subqueries, or again a hole.
 */
export type Outer = Node<'Outer', { index: number }>;
/** Its one input is the body, whose type it has. */
export type Lambda = Node<'Lambda', { slots: readonly number[] }>;
export type Variable = Node<'Variable', { slot: number }>;

/** Offsets from the current row, infinite when unbounded. In a range, 0 takes in the row's peers and 'value' is an input. */
export type Frame = Readonly<{ unit: 'rows' | 'range'; start: number | 'value'; end: number | 'value' }>;
/** A window function, or an aggregate over a frame. `windowParts` tells its inputs apart. */
export type WindowCall = Node<
  'Window',
  {
    name: string;
    overload: number;
    zone?: string;
    ignoreNulls: boolean;
    argumentCount: number;
    partitionCount: number;
    order: readonly SortOrder[];
    frame: Frame;
  }
>;

export type Expr = Literal | Column | Call | AggregateCall | WindowCall | Subquery | Outer | Lambda | Variable;

/** An expression and the column that holds its result. */
export type Named<E extends Expr = Expr> = Readonly<{ column: Column; expr: E }>;

let lastColumnId = 0;

export function newColumn({ name, type, nullable, metadata }: Field): Column {
  const column: Column = { kind: 'Column', id: ++lastColumnId, name, type, nullable, inputs: [] };
  return metadata === undefined ? column : { ...column, metadata };
}
export const literal = (value: Value, type: DataType): Literal => ({
  kind: 'Literal',
  value,
  type,
  nullable: value === null,
  inputs: [],
});
export const TRUE = literal(true, BOOLEAN);
export const FALSE = literal(false, BOOLEAN);

export const named = <E extends Expr>(expr: E, name: string): Named<E> => ({
  column: newColumn({ name, type: expr.type, nullable: expr.nullable }),
  expr,
});
export const passed = (column: Column): Named<Column> => ({ column, expr: column });
export const isPassed = ({ column, expr }: Named) => expr.kind === 'Column' && expr.id === column.id;
export const asNullable = (column: Column): Column => (column.nullable ? column : { ...column, nullable: true });

export const isCall = (expr: Expr, name: string): expr is Call & { name: string } =>
  expr.kind === 'Call' && expr.name === name;
const COMPARISONS = new Set(['=', '<', '<=', '>', '>=']);
/** One of `=`, `<`, `<=`, `>` and `>=`, each of which bounds its left operand by its right one. */
export const isComparison = (expr: Expr): expr is Call & { name: string } =>
  expr.kind === 'Call' && COMPARISONS.has(expr.name);
export const isLiteral = (expr: Expr, value: Value) => expr.kind === 'Literal' && expr.value === value;
export const contains = (expr: Expr, kind: Expr['kind']) => someNode(expr, (node) => node.kind === kind);

export const argumentsOf = (call: AggregateCall) => (call.filtered ? call.inputs.slice(0, -1) : call.inputs);

/** `bounds` are the values of the sort key at which a range starts and ends, where the frame has such. */
export function windowParts({ inputs, argumentCount, partitionCount, order }: WindowCall) {
  const orderStart = argumentCount + partitionCount;
  return {
    args: inputs.slice(0, argumentCount),
    partitionBy: inputs.slice(argumentCount, orderStart),
    orderBy: order.map((direction, i): SortKey => ({ ...direction, expr: inputs[orderStart + i] })),
    bounds: inputs.slice(orderStart + order.length),
  };
}

/** The aggregate that a window call computes over each frame. */
export function aggregateIn(window: WindowCall): AggregateCall {
  const { name, overload, zone, type, nullable } = window;
  const inputs = windowParts(window).args;
  return { kind: 'Aggregate', name, overload, zone, type, nullable, inputs, distinct: false, filtered: false };
}

/** The distinct columns that the expressions read. */
export function columnsIn(exprs: readonly Expr[]): Column[] {
  const columns = new Map<number, Column>();
  for (const expr of exprs) {
    // Most are bare columns, which need no walk.
    if (expr.kind === 'Column') columns.set(expr.id, expr);
    else for (const node of nodesOf<Expr>(expr)) if (node.kind === 'Column') columns.set(node.id, node);
  }
  return [...columns.values()];
}

export function idsOf(columns: readonly Column[]): Set<number> {
  const ids = new Set<number>();
  for (let i = 0; i < columns.length; i++) ids.add(columns[i].id);
  return ids;
}

export const readsOnly = (expr: Expr, ids: ReadonlySet<number>) =>
  !someNode(expr, (node) => node.kind === 'Column' && !ids.has(node.id));

export const substitute = (expr: Expr, byId: ReadonlyMap<number, Expr>): Expr =>
  replaceNodes(expr, (node) => (node.kind === 'Column' ? byId.get(node.id) : undefined));

export const bindArguments = (expr: Expr, args: readonly Expr[]) =>
  replaceNodes(expr, (node) => (node.kind === 'Outer' ? args[node.index] : undefined));

export const definitionsOf = (items: readonly Named[]) => new Map(items.map(({ column, expr }) => [column.id, expr]));

function operandsOf(expr: Expr, name: string, operands: Expr[] = []): Expr[] {
  if (isCall(expr, name)) for (const input of expr.inputs) operandsOf(input, name, operands);
  else operands.push(expr);
  return operands;
}

export const conjunctsOf = (expr: Expr) => operandsOf(expr, 'and').filter((conjunct) => !isLiteral(conjunct, true));
export const disjunctsOf = (expr: Expr) => operandsOf(expr, 'or');

function connect(name: string, inputs: readonly Expr[], whenEmpty: Expr): Expr {
  if (inputs.length <= 1) return inputs[0] ?? whenEmpty;
  return { kind: 'Call', name, overload: 0, inputs, type: BOOLEAN, nullable: inputs.some((input) => input.nullable) };
}

export const allOf = (conditions: readonly Expr[]) => connect('and', conditions, TRUE);
export const anyOf = (conditions: readonly Expr[]) => connect('or', conditions, FALSE);

/** Whether the condition is `column = constant`. */
export const fixesColumn = (condition: Expr, { id }: Column) =>
  isCall(condition, '=') &&
  condition.inputs[0].kind === 'Column' &&
  condition.inputs[0].id === id &&
  (condition.inputs[1].kind === 'Literal' || condition.inputs[1].kind === 'Outer');
