// INSERT INTO and INSERT OVERWRITE.

import type { TableDefinition } from '../catalog/definitions.js';
import { inDeclaredOrder, isManaged } from '../catalog/definitions.js';
import type { Batch } from '../columnar/vector.js';
import type { TableColumn } from '../core/declared-types.js';
import { SqlError, unsupported } from '../core/errors.js';
import { findNamed } from '../core/names.js';
import type { StatementContext } from '../engine/statement-context.js';
import { evaluateConstant } from '../logical/evaluate.js';
import { named } from '../logical/expression.js';
import { outputOf, type Plan, project } from '../logical/plan.js';
import type { ObjectName, Statement, StatementOf } from '../logical/statement.js';
import type { Query, Term } from '../logical/syntax.js';
import { assigned, columnNamed, defaultOf, tableLayoutOf } from './columns.js';
import { assertDistinctNames } from './object-names.js';
import type { Command } from './output.js';
import { fixedPartitionValues, inPartition, overwriteOf } from './partition-choice.js';
import { partitionsOf } from './partitions.js';
import { assertNotExternalDelta } from './table-formats.js';
import { writeRows } from './table-writes.js';
import { inTurn, requireTable } from './tables.js';

export const isDefaultKeyword = (term: Term) =>
  term.kind === 'Name' && term.parts.length === 1 && term.parts[0].toLowerCase() === 'default';

/** Replaces DEFAULT where it is a whole value of a row or of the select list. */
function withDefaults(query: Query, defaultAt: (position: number) => Term): Query {
  const fill = (term: Term, position: number) => (isDefaultKeyword(term) ? defaultAt(position) : term);
  switch (query.kind) {
    case 'Values':
      return {
        ...query,
        rows: query.rows.map((row) =>
          row.kind === 'Struct' ? { ...row, fields: row.fields.map(fill) } : fill(row, 0),
        ),
      };
    case 'Select':
      return query.items.some(({ kind }) => kind === 'Star') ? query : { ...query, items: query.items.map(fill) };
    case 'With':
      return { ...query, body: withDefaults(query.body, defaultAt) };
    case 'Aliased':
    case 'Limit':
    case 'Sort':
      return { ...query, from: withDefaults(query.from, defaultAt) };
    default:
      return query;
  }
}

/** DEFAULT is a keyword only if no column has that name. */
async function analyzeSource(query: Query, targets: readonly TableColumn[], context: StatementContext): Promise<Plan> {
  try {
    return await context.analyze(query);
  } catch (error) {
    if (!(error instanceof SqlError && error.condition.startsWith('UNRESOLVED_COLUMN'))) throw error;
    const defaultAt = (position: number): Term => {
      if (position >= targets.length) throw wrongWidth(targets.length, position + 1);
      const value = defaultOf(targets[position], context);
      const constant = evaluateConstant(value);
      return { kind: 'Literal', value: constant, type: constant === null ? { kind: 'void' } : value.type };
    };
    return context.analyze(withDefaults(query, defaultAt));
  }
}

const wrongWidth = (wanted: number, given: number) =>
  new SqlError(
    `INSERT_COLUMN_ARITY_MISMATCH.${given > wanted ? 'TOO_MANY_DATA_COLUMNS' : 'NOT_ENOUGH_DATA_COLUMNS'}`,
    `The table takes ${wanted} columns, but the query has ${given}.`,
  );

function targetsByName(open: readonly TableColumn[], names: readonly string[]): TableColumn[] {
  assertDistinctNames(names);
  if (names.length > open.length) throw wrongWidth(open.length, names.length);
  const extra = names.find((name) => !findNamed(open, name));
  if (extra !== undefined)
    throw new SqlError('INCOMPATIBLE_DATA_FOR_TABLE.EXTRA_COLUMNS', `The table has no column \`${extra}\` to fill.`);
  return names.map((name) => columnNamed(open, name));
}

function requireInsertable(name: ObjectName, context: StatementContext): TableDefinition {
  assertNotExternalDelta(name, context);
  const table = requireTable(name, context);
  if (isManaged(table) && context.loader.isTemporary(table))
    throw unsupported('Inserting into a temporary view without a path', name.span);
  return table;
}

/** Runs session.insert(). `batchesFor` gives rows that have these columns. */
export function insertBatches(
  name: ObjectName,
  batchesFor: (columns: readonly TableColumn[], context: StatementContext) => AsyncIterable<Batch>,
  outer: StatementContext,
): Promise<void> {
  outer.engine.restrictions.assertWritable();
  return inTurn(name, outer, async (context) => {
    const table = requireInsertable(name, context);
    const layout = await tableLayoutOf(table, context);
    await writeRows(table, { rows: batchesFor(layout.schema, context), layout }, context);
  });
}

type Insertion = Omit<StatementOf<'Insert'>, 'kind' | 'name' | 'query'>;
/** Takes the columns that the values are for, unless they go by name. */
type Source = (targets: readonly TableColumn[]) => Promise<Plan>;

/** Checks the statement, and gives the work that writes its rows. That is undefined if there is nothing to do. */
async function prepareInsert(
  table: TableDefinition,
  statement: Insertion,
  sourceFor: Source,
  context: StatementContext,
) {
  const layout = await tableLayoutOf(table, context);
  const fixed = fixedPartitionValues(statement.partition, layout, context);
  if (statement.ifNotExists && (fixed.size === 0 || fixed.size < layout.partitionColumnCount))
    throw unsupported('IF NOT EXISTS without a value for each partition column');
  const existing = statement.ifNotExists ? partitionsOf(table, await context.loader.snapshotOf(table), context) : [];
  if (existing.some(inPartition(fixed, context))) return undefined;
  const open = inDeclaredOrder(layout.schema, table).filter((column) => !fixed.has(column));
  assertDistinctNames(statement.columns ?? []);
  const listed = statement.columns?.map((name) => columnNamed(open, name)) ?? open;
  const source = await sourceFor(listed);
  const values = outputOf(source);
  const targets = statement.byName
    ? targetsByName(
        open,
        values.map(({ name }) => name),
      )
    : listed;
  if (values.length !== targets.length) throw wrongWidth(targets.length, values.length);
  const items = layout.schema.map((column) =>
    named(
      assigned(fixed.get(column) ?? values[targets.indexOf(column)] ?? defaultOf(column, context), column, context),
      column.name,
    ),
  );
  const options = statement.partitionMode ? { partitionoverwritemode: statement.partitionMode } : table.options;
  const overwrite = statement.overwrite ? overwriteOf(fixed, layout, options, context) : undefined;
  const partitions = table.partitions?.filter(
    (path) => typeof overwrite !== 'function' || !overwrite({ folders: path.split('/') }),
  );
  const put =
    isManaged(table) && partitions?.length !== table.partitions?.length ? { ...table, partitions } : undefined;
  return () => writeRows(table, { rows: project(source, items), layout, overwrite }, context, { put });
}

export async function insertInto(...args: Parameters<typeof prepareInsert>): Promise<void> {
  await (await prepareInsert(...args))?.();
}

const sourceOf =
  ({ query, byName }: StatementOf<'Insert'>, context: StatementContext): Source =>
  (targets) =>
    byName ? context.analyze(query) : analyzeSource(query, targets, context);

export const insert: Command<'Insert'> = (statement, outer) =>
  inTurn(statement.name, outer, (context) =>
    insertInto(requireInsertable(statement.name, context), statement, sourceOf(statement, context), context),
  );

/** As in Spark, all are checked first, and then each runs and commits by itself, seeing what those before it wrote. */
export async function insertEach(
  { inserts }: StatementOf<'Inserts'>,
  context: StatementContext,
  run: (statement: Statement, context: StatementContext) => Promise<unknown>,
): Promise<void> {
  for (const one of inserts) {
    if (one.kind === 'OverwriteDirectory') await context.analyze(one.query);
    else await prepareInsert(requireInsertable(one.name, context), one, sourceOf(one, context), context);
  }
  const { metrics } = context.execution;
  const totals = { insertedRows: 0, updatedRows: 0, deletedRows: 0 };
  for (const one of inserts) {
    Object.assign(metrics, { insertedRows: 0, deletedRows: 0 });
    await run(one, context.refreshed());
    context.execution.hasCommittedPart = true;
    totals.insertedRows += metrics.insertedRows ?? 0;
    totals.deletedRows += metrics.deletedRows ?? 0;
  }
  Object.assign(metrics, totals);
}
