import { asDecimal } from '../../core/decimal.js';
import { type DataType, decimalType, isFloating, isIntegral } from '../../core/types.js';
import { ANY_DECIMAL } from '../coercion.js';

/** Any number, as the decimal that Spark picks for its type. */
export const AS_DECIMAL = {
  ...ANY_DECIMAL,
  convert(type: DataType) {
    if (isIntegral(type)) return asDecimal(type);
    if (isFloating(type)) return type.kind === 'float' ? decimalType(14, 7) : decimalType(30, 15);
    return type.kind === 'string' || type.kind === 'void' ? decimalType(38, 18) : undefined;
  },
};
