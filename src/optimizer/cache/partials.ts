// Computes an aggregate of rows from the groups that a cached aggregation made of them.
// Whatever depends on the keys alone is the same for all rows of a group: a condition on them takes or leaves the
// group's partial result, and a value of them counts once for each row.

import { asDecimal } from '../../core/decimal.js';
import type { DataType } from '../../core/types.js';
import { BIGINT, decimalType, isIntegral, isNumeric, MAX_PRECISION } from '../../core/types.js';
import { isLosslessCast } from '../../functions/cast/rules.js';
import { aggregateFunction } from '../../functions/registry.js';
import { ignoresDuplicates, rollsUpInAnyOrder, rollupOf } from '../../logical/aggregates.js';
import { apply, builderFor, call, cast } from '../../logical/build.js';
import type { AggregateCall, Column, Expr, Named } from '../../logical/expression.js';
import { allOf, argumentsOf, isCall, isLiteral, literal } from '../../logical/expression.js';
import { canFail } from '../../logical/properties.js';
import type { Rewriter } from './rewriter.js';

const countsRows = ({ name, inputs, distinct, filtered }: AggregateCall) =>
  name === 'count' &&
  !distinct &&
  !filtered &&
  inputs.every((input) => input.kind === 'Literal' && input.value !== null);

/** No group has more rows than this type can count. */
const ROW_COUNT_TYPE = decimalType(13, 0);

/** The sum, of type `type`, of a value that `rowCount` rows have. */
function weighted(value: Expr, rowCount: Expr, type: DataType): Expr | undefined {
  if (type.kind !== 'decimal') return isNumeric(type) ? call('*', cast(value, type), cast(rowCount, type)) : undefined;
  const product = call('*', value, cast(rowCount, ROW_COUNT_TYPE));
  return asDecimal(product.type).scale === type.scale ? cast(product, type) : undefined;
}

/** The CASE with each of its results mapped. */
function mapBranches(choice: Expr, mapCondition: PartialMap, mapResult: PartialMap): Expr | undefined {
  const isResult = (i: number) => i % 2 === 1 || i === choice.inputs.length - 1;
  const inputs = choice.inputs.map((input, i) => (isResult(i) ? mapResult(input) : mapCondition(input)));
  return inputs.every((input) => input !== undefined) ? apply('case', inputs) : undefined;
}

type PartialMap = (expr: Expr) => Expr | undefined;

/** Whether the aggregate of the cast values is the cast of the aggregate. */
function commutesWithCast(name: string, from: DataType, to: DataType): boolean {
  if (name === 'count') return isLosslessCast(from, to) || (isNumeric(from) && to.kind === 'double');
  if (name === 'sum')
    return isNumeric(from) && (isLosslessCast(from, to) || (isIntegral(from) && to.kind === 'double'));
  return (name === 'min' || name === 'max') && isNumeric(from) && isLosslessCast(from, to);
}

const isZero = (expr: Expr) => expr.kind === 'Literal' && (expr.value === 0 || expr.value === 0n);

/** Ways to write the aggregate of `value` with the aggregate of its operand, which `partialOf` gives. */
export function fromOperand(wanted: AggregateCall, value: Expr, partialOf: PartialMap): Expr | undefined {
  const [operand, second] = value.inputs;
  const { name, type } = wanted;
  let finish: ((partial: Expr) => Expr) | undefined;
  if (isCall(value, 'cast') && commutesWithCast(name, operand.type, value.type))
    finish = (partial) => cast(partial, type);
  else if (name === 'sum' && isCall(value, 'coalesce') && value.inputs.length === 2 && isZero(second))
    finish = (partial) => call('coalesce', partial, cast(second, type));
  // Negating the least integer of a type fails, though negating a sum of such might not.
  else if (name === 'sum' && type.kind === 'decimal' && isCall(value, 'negative'))
    finish = (partial) => call('negative', partial);
  const partial = finish && partialOf(operand);
  return partial && finish!(partial);
}

/** The same aggregate of another first argument. */
export const aggregateOf = (wanted: AggregateCall, value: Expr) =>
  builderFor(() => wanted.zone).apply(wanted.name, wanted.inputs.with(0, value)) as AggregateCall;

export const withoutFilter = (wanted: AggregateCall): AggregateCall =>
  wanted.filtered ? { ...wanted, filtered: false, inputs: argumentsOf(wanted) } : wanted;

/** Whether a CASE in its first argument can choose among partial results, where NULL stands for no rows. */
export const takesBranches = ({ name, overload, inputs }: AggregateCall) =>
  !aggregateFunction(name).overloads[overload].seesNulls &&
  !aggregateFunction(aggregateFunction(name).rollup!).overloads[0].seesNulls &&
  inputs.slice(1).every(({ kind }) => kind === 'Literal');

export class Partials {
  readonly #columns: ReadonlyMap<string, Column>;
  readonly #rowCount: Column | undefined;

  /** `keys` rewrites what depends on the keys alone. With `isOneToOne`, no two cached groups are merged. */
  constructor(
    held: readonly Named<AggregateCall>[],
    private readonly keys: Rewriter,
    private readonly isOneToOne: boolean,
  ) {
    this.#columns = new Map(held.map(({ column, expr }) => [keys.keyOf(expr), column]));
    this.#rowCount = held.find(({ expr }) => countsRows(expr))?.column;
  }

  /** The aggregate of the cached groups that gives `wanted`. */
  rolledUp(wanted: AggregateCall): AggregateCall | undefined {
    const merges = rollsUpInAnyOrder(this.isOneToOne ? { ...wanted, distinct: false } : wanted);
    const held = this.#held(wanted);
    if (held && merges) return rollupOf(wanted, held);
    if (ignoresDuplicates(wanted)) {
      const inputs = wanted.inputs.map(this.keys.tryRewrite);
      if (inputs.every((input) => input !== undefined)) return { ...wanted, inputs };
    }
    if (!rollsUpInAnyOrder(wanted)) return undefined;
    const partial = this.#partialOf(withoutFilter(wanted));
    const merged = partial && rollupOf(wanted, partial);
    if (!merged || !wanted.filtered) return merged;
    const condition = this.keys.tryRewrite(wanted.inputs.at(-1)!);
    return condition && { ...merged, filtered: true, inputs: [...merged.inputs, condition] };
  }

  #held(wanted: AggregateCall): Column | undefined {
    return countsRows(wanted) ? this.#rowCount : this.#columns.get(this.keys.keyOf(wanted));
  }

  /** The result of `wanted`, which has no FILTER, for the rows of one cached group. */
  #partialOf(wanted: AggregateCall): Expr | undefined {
    const found = this.#held(wanted) ?? this.#fromKeys(wanted);
    if (found || !takesBranches(wanted)) return found;
    const [value] = wanted.inputs;
    if (isLiteral(value, null)) return literal(null, wanted.type);
    const partialOf = (part: Expr) => this.#partialOf(aggregateOf(wanted, part));
    if (isCall(value, 'case')) return mapBranches(value, this.keys.tryRewrite, partialOf);
    if (wanted.name === 'sum' && isCall(value, '*')) return this.#scaled(value, wanted.type, partialOf);
    return fromOperand(wanted, value, partialOf);
  }

  /** The sum of a product, one of whose factors depends on the keys alone. Only exact decimals can neither round nor overflow. */
  #scaled({ type: productType, inputs }: Expr, type: DataType, partialOf: PartialMap): Expr | undefined {
    const isExact = (product: DataType) => product.kind === 'decimal' && product.precision < MAX_PRECISION;
    if (!isExact(productType)) return undefined;
    const factors = inputs.map(this.keys.tryRewrite);
    const place = factors.findIndex((factor) => factor !== undefined);
    // The factor is computed only for rows whose other operand is not NULL, so it must be safe for all.
    const partial = place >= 0 && !canFail(factors[place]!) && partialOf(inputs[1 - place]);
    const product = partial && call('*', partial, factors[place]!);
    return product && isExact(product.type) ? cast(product, type) : undefined;
  }

  #fromKeys(wanted: AggregateCall): Expr | undefined {
    const { name, inputs, type } = wanted;
    if (name === 'count') {
      const isCounted = this.keys.tryRewrite(allOf(inputs.map((input) => call('isnotnull', input))));
      return isCounted && this.#rowCount && call('case', isCounted, this.#rowCount, literal(0n, BIGINT));
    }
    const value = ['sum', 'min', 'max'].includes(name) ? this.keys.tryRewrite(inputs[0]) : undefined;
    if (!value || name !== 'sum') return value;
    return isZero(value) ? cast(value, type) : this.#rowCount && weighted(value, this.#rowCount, type);
  }
}
