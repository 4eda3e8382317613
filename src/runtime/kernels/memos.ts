// Calls on one column with few values, which a generated loop leaves to the exact tier once per value.
import { baseOf, type FlatVector, isDictionary, type Vector } from '../../columnar/vector.js';
import { someNode } from '../../core/tree.js';
import { isFloating, isIntegral, isNumberLike, isText } from '../../core/types.js';
import { type Call, columnsIn, type Expr } from '../../logical/expression.js';
import { canFail, isCostly } from '../../logical/properties.js';

/** Gives a number, a boolean or null; undefined for a value that the narrow lane cannot hold. */
export type NarrowEvaluator = (row: number) => number | boolean | null | undefined;

/** Results are kept by dictionary entry, all computed before the loop or each when it is met, or by day. */
type Kind = 'eager' | 'lazy' | 'daily';

const MAX_EAGER_ENTRIES = 256;
/** 44 years. */
export const DAY_SLOTS = 1 << 14;

export class Memo {
  base: FlatVector | undefined;
  /** By entry of `base`, and NaN until computed. */
  results = new Float64Array(0);

  constructor(
    readonly position: number,
    readonly kind: Kind,
    private readonly evaluate: NarrowEvaluator,
  ) {}

  /** Infinity for NULL, and NaN for a wide value. */
  compute(row: number): number {
    const value = this.evaluate(row);
    return value === null ? Number.POSITIVE_INFINITY : Number(value);
  }
}

export const isSmallDictionary = (vector: Vector) =>
  vector.form === 'indexed' && vector.base.form === 'text' && vector.base.length <= MAX_EAGER_ENTRIES;

const shiftsByDays = ({ name, inputs }: Call) =>
  ['+', '-', 'date_add', 'date_sub'].includes(name) && inputs.some(({ type }) => isIntegral(type));

const isSlowOnDates = (node: Expr) =>
  node.kind === 'Call' &&
  (isText(node.type) || node.type.kind.startsWith('timestamp') || (node.type.kind === 'date' && !shiftsByDays(node)));

/** Undefined if the call is best computed for each row. */
export function memoOf(
  call: Call,
  positions: ReadonlyMap<number, number>,
  vectors: readonly Vector[],
  exact: (expr: Expr) => NarrowEvaluator,
): Memo | undefined {
  if (!isNumberLike(call.type) || isFloating(call.type)) return undefined;
  const columns = columnsIn([call]);
  if (columns.length !== 1) return undefined;
  const [{ id, type }] = columns;
  const position = positions.get(id)!;
  const vector = vectors[position];
  if (type.kind === 'date' && !baseOf(vector).nulls && someNode<Expr>(call, isSlowOnDates))
    return new Memo(position, 'daily', exact(call));
  if (!isText(type) || !isDictionary(vector)) return undefined;
  const isEager = isSmallDictionary(vector) && !canFail(call) && !isCostly(call);
  return new Memo(position, isEager ? 'eager' : 'lazy', exact(call));
}
