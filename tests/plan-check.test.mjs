import { expect, test } from 'vitest';
import { BOOLEAN, INT } from '../src/core/types.ts';
import { newColumn, passed } from '../src/logical/expression.ts';
import { filter, project } from '../src/logical/plan.ts';
import { faultsOf } from './support/plan-faults.mjs';

test('the plan check names the rule that broke a plan', () => {
  const id = newColumn({ name: 'id', type: INT, nullable: false });
  const isOpen = newColumn({ name: 'is_open', type: BOOLEAN, nullable: false });
  const table = { kind: 'Values', inputs: [], output: [id, isOpen], rows: [] };
  const before = project(filter(table, [isOpen]), [passed(id)]);
  const faultsAfter = (after) => faultsOf({ rule: 'swap', before, after });

  expect(faultsAfter({ ...before })).toEqual([]);
  expect(faultsAfter(filter(table, [isOpen]))).toEqual(['After swap, the output has changed.']);
  expect(faultsAfter(filter(project(table, [passed(id)]), [isOpen]))).toEqual([
    `After swap, Filter reads is_open#${isOpen.id}, which it is not given.`,
  ]);
});
