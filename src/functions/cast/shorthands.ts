// Casts that are written as functions: `int(x)`.
import * as types from '../../core/types.js';
import { defineMacro } from '../definition.js';

const shorthand = (type: types.DataType, argument: string, result: string) =>
  defineMacro({
    name: type.kind,
    doc: `Casts a value to ${types.typeSql(type)}.`,
    arity: [1, 1],
    display: ([value]) => value,
    expand: ([value], { cast }) => cast(value, type),
    examples: { [`${type.kind}(${argument})`]: result },
  });

export const shorthands = [
  shorthand(types.BOOLEAN, "'yes'", 'true'),
  shorthand(types.TINYINT, "'12'", '12'),
  shorthand(types.SMALLINT, '300.7', '300'),
  shorthand(types.INT, "' 42 '", '42'),
  shorthand(types.BIGINT, '1e10', '10000000000'),
  shorthand(types.FLOAT, "'0.1'", '0.1'),
  shorthand(types.DOUBLE, '3', '3.0'),
  shorthand(types.decimalType(10, 0), '2.5', '3'),
  shorthand(types.DATE, "'2024-2-9'", '2024-02-09'),
  shorthand(types.TIMESTAMP, "'2024-02-09T08:30'", '2024-02-09 08:30:00'),
  shorthand(types.BINARY, "'abc'", 'abc'),
  shorthand(types.STRING, '1.50', '1.50'),
];
