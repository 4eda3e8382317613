// DESCRIBE of tables, queries, databases and functions.
import type { FoundRoutine } from '../analyzer/context.js';
import { CATALOG_NAME, isManaged } from '../catalog/definitions.js';
import { rowsOf } from '../columnar/values.js';
import { declaredName, type TableColumn } from '../core/declared-types.js';
import { SqlError } from '../core/errors.js';
import { isSecretName, REDACTED } from '../core/secrets.js';
import { didYouMean } from '../core/suggest.js';
import { STRING, typeSql } from '../core/types.js';
import type { NamedObject } from '../engine/name-loader.js';
import type { StatementContext } from '../engine/statement-context.js';
import { findFunction, publicFunctionNames } from '../functions/registry.js';
import { usageOf } from '../functions/usage.js';
import { outputOf } from '../logical/plan.js';
import type { Options } from '../logical/syntax.js';
import { withoutAccess } from '../sources/file-system.js';
import { columnNamed, shapeOf } from './columns.js';
import { requireDatabase } from './databases.js';
import { type Command, type Output, outputOfTexts } from './output.js';
import { matchingPartitions } from './partitions.js';

type Pair = [key: string, value: string];
type Row = readonly (string | null)[];

const SHELL_COLUMN_WIDTH = 20;

export const describedLine = (row: readonly unknown[]) =>
  row.map((text) => String(text ?? '').padEnd(SHELL_COLUMN_WIDTH)).join('\t');

/** Options or properties for showing: sorted by name, with their secrets hidden. */
export const shownPairs = (pairs: Options = {}): Pair[] =>
  Object.entries(withoutAccess(pairs))
    .map(([key, value]): Pair => [key, isSecretName(key) ? REDACTED : value])
    .sort();

export function detailsOf(object: NamedObject, { loader }: StatementContext): Pair[] {
  if (object.kind === 'temporaryView' || loader.isTemporary(object))
    return [
      ['Table', object.name],
      ['Type', 'VIEW'],
    ];
  const bracketed = (pairs: readonly Pair[]) =>
    pairs.length > 0 && `[${pairs.map((pair) => pair.join('=')).join(', ')}]`;
  const table = object.kind === 'table' ? object : undefined;
  const details = {
    Catalog: CATALOG_NAME,
    Database: object.database,
    Table: object.name,
    Type: table ? (isManaged(table) ? 'MANAGED' : 'EXTERNAL') : 'VIEW',
    Provider: table?.format,
    Comment: object.comment,
    'View Text': object.kind === 'view' && object.sql,
    'Table Properties': bracketed(shownPairs(object.properties)),
    Location: table?.options.path,
    'Storage Properties': bracketed(shownPairs(table?.options).filter(([key]) => key !== 'path')),
  };
  return Object.entries(details).filter((pair): pair is Pair => typeof pair[1] === 'string');
}

const typeText = ({ declared, type }: TableColumn) => declaredName(declared ?? type);
const columnRow = (column: TableColumn): Row => [column.name, typeText(column), column.comment ?? null];
const section = (title: string, rows: readonly Row[]): Row[] =>
  rows.length > 0 ? [['', '', ''], [`# ${title}`, '', ''], ...rows] : [];

function description(rows: readonly Row[]): Output {
  const output = outputOfTexts(['col_name', 'data_type', 'comment'], rows);
  // The lines are made from the output's rows, whose secrets have been masked.
  const shown = rowsOf(output.batches[0], [STRING, STRING, STRING]) as unknown as Row[];
  return { ...output, shellLines: shown.map(describedLine) };
}

function describeColumn(column: TableColumn, isExtended: boolean): Output {
  const statistics = ['min', 'max', 'num_nulls', 'distinct_count', 'avg_col_len', 'max_col_len', 'histogram'];
  const rows = [
    ['col_name', column.name],
    ['data_type', typeText(column)],
    ['comment', column.comment ?? 'NULL'],
  ];
  if (isExtended) rows.push(...statistics.map((name) => [name, 'NULL']));
  if (isExtended && column.default !== undefined) rows.push(['default', column.default]);
  return outputOfTexts(['info_name', 'info_value'], rows);
}

export const describeTable: Command<'DescribeTable'> = async ({ name, isExtended, partition, column }, context) => {
  const object = await context.requireOrAtPath(name);
  const { columns, partitionedBy } = await shapeOf(object, context);
  if (column) return describeColumn(columnNamed(columns, column.parts.join('.')), isExtended);
  if (partition.length > 0 && (await matchingPartitions(name, partition, context)).length === 0)
    throw new SqlError('PARTITIONS_NOT_FOUND', `\`${object.name}\` has no such partition.`);
  const partitionRows = partitionedBy.map((key) => columnRow(columnNamed(columns, key)));
  const details = isExtended && !context.loader.isTemporary(object) ? detailsOf(object, context) : [];
  return description([
    ...columns.map(columnRow),
    ...(partitionRows.length > 0
      ? [['# Partition Information', '', ''], ['# col_name', 'data_type', 'comment'], ...partitionRows]
      : []),
    ...section(
      'Detailed Table Information',
      details.map((pair) => [...pair, '']),
    ),
    ...section(
      'Column Default Values',
      columns.flatMap((one) => (one.default === undefined ? [] : [[one.name, typeText(one), one.default]])),
    ),
  ]);
};

export const describeQuery: Command<'DescribeQuery'> = async ({ query }, context) =>
  description(outputOf(await context.analyze(query)).map(columnRow));

export const describeDatabase: Command<'DescribeDatabase'> = async ({ name, isExtended }, context) => {
  const database = requireDatabase(name, context);
  const properties = shownPairs(database.properties)
    .map((pair) => `(${pair})`)
    .join(', ');
  const rows = [
    ['Catalog Name', CATALOG_NAME],
    ['Namespace Name', database.name],
    ['Comment', database.comment ?? ''],
  ];
  if (isExtended) rows.push(['Properties', properties && `(${properties})`]);
  return outputOfTexts(['info_name', 'info_value'], rows);
};

function describeRoutine({ routine, qualifiedName }: FoundRoutine, isExtended: boolean): Output {
  const listed = (columns: readonly TableColumn[]) =>
    columns.map(({ name, type }) => `${name} ${typeSql(type)}`).join(', ');
  const details = {
    Function: qualifiedName,
    Type: routine.tableColumns ? 'TABLE' : 'SCALAR',
    Input: listed(routine.parameters) || '()',
    Returns: routine.returns ? typeSql(routine.returns) : listed(routine.tableColumns ?? []),
    ...(isExtended && { Comment: routine.comment, Body: routine.body }),
  };
  return outputOfTexts(
    ['function_desc'],
    Object.entries(details).flatMap(([key, value]) => (value ? [[`${key}: ${value}`]] : [])),
  );
}

export const describeFunction: Command<'DescribeFunction'> = async ({ name, isExtended }, { loader, session }) => {
  const definition = findFunction(name);
  const found = !definition && loader.routinesAt(session.database, true)(name.toLowerCase());
  if (found) return describeRoutine(found, isExtended);
  if (!definition?.doc)
    throw new SqlError(
      'UNRESOLVED_ROUTINE',
      `There is no function \`${name}\`.${didYouMean(name, publicFunctionNames())}`,
    );
  const examples = Object.entries(definition.examples ?? {}).map(
    ([sql, result]) => `\n      > SELECT ${sql};\n       ${result}`,
  );
  const rows = [
    `Function: ${name.toLowerCase()}`,
    `Usage: ${usageOf(definition, name.toLowerCase()).join(' or ')} - ${definition.doc}`,
  ];
  if (isExtended) rows.push(`Extended Usage:\n    Examples:${examples.join('')}`);
  return outputOfTexts(
    ['function_desc'],
    rows.map((row) => [row]),
  );
};
