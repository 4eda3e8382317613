// Which casts exist in ANSI mode, and which of them always succeed.
import { asDecimal } from '../../core/decimal.js';
import {
  childTypes,
  type DataType,
  INTEGRAL_BITS,
  type IntegralKind,
  isAnsiInterval,
  isDatetime,
  isExactNumeric,
  isFloating,
  isIntegral,
  isNested,
  isNumeric,
  isText,
  sameType,
} from '../../core/types.js';

function allChildren(from: DataType, to: DataType, test: (from: DataType, to: DataType) => boolean): boolean {
  const sources = childTypes(from);
  const targets = childTypes(to);
  return (
    from.kind === to.kind && sources.length === targets.length && sources.every((child, i) => test(child, targets[i]))
  );
}

export function canCast(from: DataType, to: DataType): boolean {
  if (from.kind === 'void' || to.kind === 'string') return true;
  if (isNested(from) || isNested(to)) return allChildren(from, to, canCast);
  if (from.kind === to.kind) return true;
  if (from.kind === 'string') return to.kind !== 'void';
  if (isNumeric(from))
    return (
      isNumeric(to) || to.kind === 'boolean' || to.kind === 'timestamp' || (isExactNumeric(from) && isAnsiInterval(to))
    );
  if (isNumeric(to))
    return from.kind === 'boolean' || from.kind === 'timestamp' || (isExactNumeric(to) && isAnsiInterval(from));
  return isDatetime(from) && isDatetime(to);
}

/** Whether INSERT may convert a value for a column: no parsing of text, and no change of meaning. */
export function canStore(from: DataType, to: DataType): boolean {
  if (from.kind === 'void') return true;
  if (isNested(from) || isNested(to)) return allChildren(from, to, canStore);
  return (
    from.kind === to.kind ||
    to.kind === 'string' ||
    (isNumeric(from) && isNumeric(to)) ||
    (isDatetime(from) && isDatetime(to))
  );
}

/** Whether the cast keeps every value exactly, and so keeps order and equality too. */
export function isLosslessCast(from: DataType, to: DataType): boolean {
  if (sameType(from, to) || from.kind === 'void') return true;
  if (isIntegral(from) && isIntegral(to))
    return INTEGRAL_BITS[from.kind as IntegralKind] <= INTEGRAL_BITS[to.kind as IntegralKind];
  if (to.kind === 'double') return from.kind === 'float' || (isIntegral(from) && from.kind !== 'bigint');
  if (to.kind !== 'decimal' || !isExactNumeric(from)) return false;
  const { precision, scale } = asDecimal(from);
  return to.scale >= scale && to.precision - to.scale >= precision - scale;
}

export function castNeverFails(from: DataType, to: DataType): boolean {
  if (isLosslessCast(from, to) || isText(to)) return true;
  if (isNested(from)) return allChildren(from, to, castNeverFails);
  if (isDatetime(from) && to.kind === 'date') return true;
  return isNumeric(from) && (isFloating(to) || to.kind === 'boolean');
}

/** TRY_CAST puts NULL in place of a nested value that fails, which a map's key cannot be. */
export function canTryCast(from: DataType, to: DataType): boolean {
  if (from.kind === 'map' && to.kind === 'map' && !castNeverFails(from.key, to.key)) return false;
  return isNested(from) && isNested(to) ? allChildren(from, to, canTryCast) : canCast(from, to);
}
