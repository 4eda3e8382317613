// The columns of tables and views: their declarations, their defaults, and what they accept.
import { fittedToLength } from '../analyzer/padding.js';
import { unresolvedColumn } from '../analyzer/scope.js';
import type { TableDefinition } from '../catalog/definitions.js';
import { inDeclaredOrder, isManaged } from '../catalog/definitions.js';
import type { TableColumn } from '../core/declared-types.js';
import { SqlError } from '../core/errors.js';
import { findNamed } from '../core/names.js';
import { type Field, typeSql } from '../core/types.js';
import type { NamedObject } from '../engine/name-loader.js';
import type { Shape } from '../engine/providers/provider.js';
import { StatementContext } from '../engine/statement-context.js';
import { canStore } from '../functions/cast/rules.js';
import { evaluateConstant } from '../logical/evaluate.js';
import { contains, type Expr, literal } from '../logical/expression.js';
import { outputOf } from '../logical/plan.js';
import type { TableLayout } from '../logical/table.js';
import { partitionColumnsOf } from '../logical/table.js';
import { parseExpression } from '../parser/parse.js';
import { layoutOf } from '../tables/stored-columns.js';
import { castIn, constantIn } from './constants.js';

/** The columns as they are declared. A snapshot says that all may be NULL, since old rows and others' files may be. */
export async function tableLayoutOf(table: TableDefinition, context: StatementContext): Promise<TableLayout> {
  if (isManaged(table) && table.columns) return layoutOf(table);
  const { schema, partitionColumnCount } = await context.loader.snapshotOf(table);
  const required = new Set(table.columns?.filter(({ nullable }) => !nullable).map(({ name }) => name));
  return {
    schema: schema.map((column) => ({ ...column, nullable: !required.has(column.name) })),
    partitionColumnCount,
  };
}

export async function shapeOf(object: NamedObject, context: StatementContext): Promise<Shape> {
  if (object.kind !== 'table') {
    const output = outputOf(await context.analyzeObject(object));
    const columns = output.map(({ name, type }, i) => ({
      name,
      type,
      nullable: true,
      comment: object.columnComments?.[i] ?? undefined,
    }));
    return { columns, partitionedBy: [] };
  }
  const provider = context.loader.providerOf(object);
  if (provider.shape) return provider.shape();
  const layout = await tableLayoutOf(object, context);
  return {
    columns: inDeclaredOrder(layout.schema, object),
    partitionedBy: partitionColumnsOf(layout).map(({ name }) => name),
  };
}

export function columnNamed<C extends Field>(columns: readonly C[], name: string): C {
  const column = findNamed(columns, name);
  if (column) return column;
  throw unresolvedColumn(
    [name],
    columns.map((candidate) => ({ name: candidate.name, qualifier: [] })),
  );
}

/** The value as the column stores it. */
export function assigned(value: Expr, { name, type, declared }: TableColumn, context: StatementContext): Expr {
  if (!canStore(value.type, type))
    throw new SqlError(
      'INCOMPATIBLE_DATA_FOR_TABLE.CANNOT_SAFELY_CAST',
      `\`${name}\` is ${typeSql(type)} and cannot take ${typeSql(value.type)} without a CAST.`,
    );
  const converted = castIn(value, type, context);
  return declared ? fittedToLength(converted, declared, true) : converted;
}

/** Evaluates a column's default, which may read the clock. Without one it is NULL. */
export function defaultOf(column: TableColumn, { engine, session, execution }: StatementContext): Expr {
  if (column.default === undefined) return literal(null, column.type);
  const context = new StatementContext(engine, { ...session, variables: undefined }, execution);
  const attempt = <T>(problem: string, work: () => T): T => {
    try {
      return work();
    } catch (error) {
      if (!(error instanceof SqlError) || error.condition === 'EXCEED_LIMIT_LENGTH') throw error;
      throw new SqlError(
        `INVALID_DEFAULT_VALUE.${problem}`,
        `The default of \`${column.name}\` is not valid. ${error.reason}`,
      );
    }
  };
  const value = attempt('UNRESOLVED_EXPRESSION', () => constantIn(parseExpression(column.default!), context));
  if (!value || contains(value, 'Subquery'))
    throw new SqlError('INVALID_DEFAULT_VALUE.NOT_CONSTANT', `The default of \`${column.name}\` must be a constant.`);

  return attempt('DATA_TYPE', () =>
    literal(
      evaluateConstant(
        assigned(value.type.kind === 'string' ? castIn(value, column.type, context) : value, column, context),
      ),
      column.type,
    ),
  );
}
