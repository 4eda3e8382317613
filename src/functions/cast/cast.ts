// CAST and TRY_CAST. The target is the call's own type, which whoever builds the call sets.

import { ANY } from '../coercion.js';
import { defineScalar, firstType } from '../definition.js';
import { converterOf } from './converters.js';
import { castEmitter } from './inline.js';
import { castNeverFails } from './rules.js';
import { castOnVectors } from './vectors.js';

export const cast = defineScalar({
  name: 'cast',
  doc: 'Converts a value to a type, and fails when that is not possible. Also written `value::type`.',
  params: [ANY],
  returns: firstType,
  neverFails: ({ args, type }) => castNeverFails(args[0].type, type),
  bind: ({ args, type, zone }) => converterOf(args[0].type, type, zone),
  emit: castEmitter(false),
  bindVector: castOnVectors,
  examples: { "cast('12' AS INT)": '12', 'cast(2.567 AS DECIMAL(4, 2))': '2.57', 'cast(-1.9 AS INT)': '-1' },
});

export const tryCast = defineScalar({
  name: 'try_cast',
  doc: 'Converts a value to a type, and gives NULL when that is not possible.',
  params: [ANY],
  returns: firstType,
  neverFails: true,
  bind: ({ args, type, zone }) => converterOf(args[0].type, type, zone, true),
  emit: castEmitter(true),
  bindVector: castOnVectors,
  examples: { "try_cast('n/a' AS INT)": 'NULL', 'try_cast(300 AS TINYINT)': 'NULL' },
});
