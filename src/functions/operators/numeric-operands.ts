// How the two operands of an arithmetic or comparison operator meet.
import { asDecimal, digitCount } from '../../core/decimal.js';
import {
  type DataType,
  type DecimalType,
  decimalType,
  isExactNumeric,
  isFloating,
  isIntegral,
} from '../../core/types.js';
import { widerType } from '../coercion.js';
import type { Argument } from '../definition.js';

/** Beside a decimal, an integer literal counts only the digits that it has. */
function decimalOperand(arg: Argument): DecimalType {
  const countsDigits = arg.isLiteral && isIntegral(arg.type) && arg.type.kind !== 'tinyint' && arg.constant !== null;
  return countsDigits ? decimalType(digitCount(BigInt(arg.constant as number)), 0) : asDecimal(arg.type);
}

/** Both as decimals, each with its own precision, if one is a decimal and the other is exact. */
export function decimalOperands(args: readonly Argument[]): DecimalType[] | undefined {
  if (args.length !== 2) return undefined;
  const known = args.map((arg, i) => (arg.type.kind === 'void' ? args[1 - i] : arg));
  return known.every(({ type }) => isExactNumeric(type)) && known.some(({ type }) => type.kind === 'decimal')
    ? known.map(decimalOperand)
    : undefined;
}

/** A `coerce` that casts both operands to their common type, if `accepts` allows that type. */
export const commonOperands =
  (accepts: (type: DataType) => boolean) =>
  ([a, b]: readonly Argument[]) => {
    const common = widerType(a.type, b.type);
    return common && accepts(common) ? [common, common] : undefined;
  };

export const integralOperands = commonOperands(isIntegral);
export const floatingOperands = commonOperands(isFloating);
