// INSERT INTO and INSERT OVERWRITE.
import { unresolvedColumn } from '../../analyzer/scope.js';
import { isManaged } from '../../catalog/definitions.js';
import { SqlError } from '../../core/errors.js';
import { type Field, typeSql } from '../../core/types.js';
import { canStore } from '../../functions/cast/rules.js';
import { builderFor } from '../../logical/build.js';
import { type Expr, literal, named } from '../../logical/expression.js';
import { outputOf, project } from '../../logical/plan.js';
import type { Command } from './output.js';
import { fixedPartitionValues, overwriteOf, sessionZone, writeRows } from './table-writes.js';
import { inTurn, requireTable } from './tables.js';
import { assertDistinctNames } from './views.js';

function targetsOf(candidates: readonly Field[], names: readonly string[] | undefined): readonly Field[] {
  assertDistinctNames(names ?? []);
  return (
    names?.map((name) => {
      const column = candidates.find((candidate) => candidate.name.toLowerCase() === name.toLowerCase());
      if (!column)
        throw unresolvedColumn(
          [name],
          candidates.map((candidate) => ({ name: candidate.name, qualifier: [] })),
        );
      return column;
    }) ?? candidates
  );
}

export const insert: Command<'Insert'> = (statement, outer) =>
  inTurn(statement.name, outer, async (context) => {
    const table = requireTable(statement.name, context);
    const layout = await context.loader.fileTable(table);
    const fixed = fixedPartitionValues(statement.partition, layout, context);
    const targets = targetsOf(
      layout.schema.filter((column) => !fixed.has(column)),
      statement.columns,
    );
    const source = await context.analyze(statement.query);
    const values = outputOf(source);
    if (values.length !== targets.length) {
      const problem = values.length > targets.length ? 'TOO_MANY_DATA_COLUMNS' : 'NOT_ENOUGH_DATA_COLUMNS';
      throw new SqlError(
        `INSERT_COLUMN_ARITY_MISMATCH.${problem}`,
        `\`${table.name}\` takes ${targets.length} columns, but the query has ${values.length}.`,
      );
    }
    const { cast } = builderFor(() => sessionZone(context));
    const items = layout.schema.map((column) => {
      const value: Expr = fixed.get(column) ?? values[targets.indexOf(column)] ?? literal(null, column.type);
      if (canStore(value.type, column.type)) return named(cast(value, column.type), column.name);
      throw new SqlError(
        'INCOMPATIBLE_DATA_FOR_TABLE.CANNOT_SAFELY_CAST',
        `\`${column.name}\` is ${typeSql(column.type)} and cannot take ${typeSql(value.type)} without a CAST.`,
      );
    });
    const overwrite = statement.overwrite ? overwriteOf(fixed, layout, table.options, context) : undefined;
    await writeRows(table, { plan: project(source, items), layout, overwrite }, context, (change) => {
      if (isManaged(table)) context.engine.commit({ put: table, ...change });
    });
  });
