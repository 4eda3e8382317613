// UPDATE and DELETE. The condition is tested on the columns that it reads, and UPDATE then reads the others only in the
// row groups that have a row to change.

import type { Scope } from '../../analyzer/context.js';
import { resolveCondition } from '../../analyzer/expressions.js';
import { type Expr, named } from '../../logical/expression.js';
import { filter, project } from '../../logical/plan.js';
import type { Term } from '../../logical/syntax.js';
import type { Command } from '../output.js';
import { inTurn } from '../tables.js';
import { updatedValues } from './assignments.js';
import { ChangedTable } from './changed-table.js';
import { countOf } from './row-id-collector.js';

const conditionsOf = (condition: Term | undefined, scope: Scope): Expr[] =>
  condition ? [resolveCondition(condition, scope, 'WHERE')] : [];

export const deleteRows: Command<'Delete'> = (statement, outer) =>
  inTurn(statement.name, outer, async (context) => {
    const changed = await ChangedTable.load(statement, 'DELETE', context);
    const { plan, columns } = changed.target;
    const conditions = await changed.analyze({ terms: [statement.condition] }, (analyzer) =>
      conditionsOf(statement.condition, { context: analyzer, columns }),
    );
    const ids = await changed.idsOf(filter(plan, conditions));
    await changed.commit([], () => ids);
    changed.report(0, 0, countOf(ids));
  });

export const updateRows: Command<'Update'> = (statement, outer) =>
  inTurn(statement.name, outer, async (context) => {
    const { assignments, condition } = statement;
    const changed = await ChangedTable.load(statement, 'UPDATE', context);
    const { plan, columns } = changed.target;
    const terms = [...assignments.map(({ value }) => value), condition];
    const { values, conditions } = await changed.analyze({ terms }, (analyzer) => {
      const scope = { context: analyzer, columns };
      return { values: updatedValues(assignments, scope, changed), conditions: conditionsOf(condition, scope) };
    });
    const ids = await changed.idsOf(filter(plan, conditions));
    const items = values.map((value, i) => named(value, columns[i].name));
    await changed.commit(ids.size > 0 ? changed.run(project(changed.only(ids), items)) : [], () => ids);
    changed.report(0, countOf(ids), 0);
  });
