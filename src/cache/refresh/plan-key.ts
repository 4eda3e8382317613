// The key of a physical query, which leaves out column ids, names and the versions of its sources.
// Blocks are named after it, so it takes in every field of every node that is not listed here.

import { foldUp } from '../../core/tree.js';
import { identityKey } from '../../core/values.js';
import { digest, expressionKeyWith } from '../../logical/canonical.js';
import type { Column, Expr } from '../../logical/expression.js';
import type { PhysicalPlan, PhysicalQuery } from '../../physical/plan.js';
import { isChanging } from './part.js';

/** They either have a key of their own, or follow from the other fields. */
const LEFT_OUT = new Set(['inputs', 'table', 'relation', 'query', 'rows', 'definition', 'neededTypes', 'filters']);

const isExpression = (value: unknown): value is Expr =>
  typeof value === 'object' && value !== null && 'kind' in value && 'type' in value && 'inputs' in value;

function sourceKeyOf(plan: PhysicalPlan): string {
  switch (plan.kind) {
    case 'FileScan':
      return plan.table.identity;
    case 'InMemoryTableScan':
      return isChanging(plan.relation) ? plan.relation.contentKey : plan.relation.identity;
    case 'SharedScan':
      return queryKey(plan.query);
    case 'LocalTableScan':
      return identityKey(plan.rows);
    default:
      return '';
  }
}

function nodeKey(plan: PhysicalPlan, inputKeys: string[]): string {
  const visible = [...plan.inputs.flatMap(({ output }) => output), ...plan.output];
  const positions = new Map(visible.map(({ id }, position) => [id, position] as const).reverse());
  const columnKey = ({ id }: Column) => `$${positions.get(id)}`;
  const plain = (_: string, value: unknown) => {
    if (isExpression(value)) return expressionKeyWith(value, columnKey);
    return typeof value === 'bigint' || typeof value === 'number' ? String(value) : value;
  };
  const fields = Object.entries(plan).filter(([name]) => !LEFT_OUT.has(name));
  return digest(JSON.stringify([fields, sourceKeyOf(plan), inputKeys], plain));
}

const nodeKeys = new WeakMap<PhysicalPlan, string>();

export const queryKey = ({ root, subqueries }: PhysicalQuery): string =>
  digest(`${foldUp(root, nodeKey, nodeKeys)} ${subqueries.map(queryKey)}`);
