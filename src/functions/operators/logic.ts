// Three-valued logic and tests for NULL. AND and OR take any number of operands, so long chains stay flat.

import { negatedFlags, newFlags } from '../../columnar/null-flags.js';
import { nullsOf } from '../../columnar/select.js';
import { numberVector } from '../../columnar/vector.js';
import { FALSE, js } from '../../core/code.js';
import { BOOLEAN } from '../../core/types.js';
import type { Value } from '../../core/values.js';
import { ANY, typeClass } from '../coercion.js';
import { defineScalar, TOTAL } from '../definition.js';
import { connectiveOnVectors } from './branches.js';

const CONDITION = typeClass('BOOLEAN', ({ kind }) => kind === 'boolean', BOOLEAN, true);

const connective = (name: string, decisive: boolean, doc: string, examples: Record<string, string>) =>
  defineScalar({
    name,
    doc,
    examples,
    display: (args) => args.reduce((left, right) => `(${left} ${name.toUpperCase()} ${right})`),
    params: [CONDITION, CONDITION],
    rest: CONDITION,
    returns: BOOLEAN,
    ...TOTAL,
    bindLazy: (_, operands) => (row) => {
      let result: Value = !decisive;
      for (const operand of operands) {
        const value = operand(row);
        if (value === decisive) return decisive;
        if (value === null) result = null;
      }
      return result;
    },
    bindLazyVector: () => connectiveOnVectors(decisive),
  });

export const and = connective('and', false, 'Whether both conditions hold.', {
  'false AND NULL': 'false',
  'true AND NULL': 'NULL',
});
export const or = connective('or', true, 'Whether either condition holds.', {
  'true OR NULL': 'true',
  'false OR NULL': 'NULL',
});

export const not = defineScalar({
  name: 'not',
  aliases: ['!'],
  doc: 'Negates a condition.',
  display: ([value]) => `(NOT ${value})`,
  params: [CONDITION],
  returns: BOOLEAN,
  ...TOTAL,
  scalar: (value: boolean) => !value,
  emit: ([{ value }]) => js`!${value}`,
  examples: { 'NOT false': 'true' },
});

const NULL_TEST = { params: [ANY], returns: BOOLEAN, nullable: 'never', neverFails: true, seesNulls: true } as const;

export const isNull = defineScalar({
  name: 'isnull',
  doc: 'Whether a value is NULL.',
  display: ([value]) => `(${value} IS NULL)`,
  ...NULL_TEST,
  scalar: (value: Value) => value === null,
  emitWithNulls: ([{ isNull }]) => ({ value: js`(${isNull})`, isNull: FALSE }),
  bindVector:
    () =>
    ([vector], rowCount) =>
      numberVector(nullsOf(vector) ?? newFlags(rowCount)),
  examples: { 'isnull(NULL)': 'true' },
});

export const isNotNull = defineScalar({
  name: 'isnotnull',
  doc: 'Whether a value is not NULL.',
  display: ([value]) => `(${value} IS NOT NULL)`,
  ...NULL_TEST,
  scalar: (value: Value) => value !== null,
  emitWithNulls: ([{ isNull }]) => ({ value: js`(!${isNull})`, isNull: FALSE }),
  bindVector:
    () =>
    ([vector], rowCount) =>
      numberVector(negatedFlags(nullsOf(vector) ?? newFlags(rowCount))),
  examples: { 'isnotnull(0)': 'true' },
});
