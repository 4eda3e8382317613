// SHOW CREATE TABLE.
import type { Definition, TableDefinition, ViewDefinition } from '../catalog/definitions.js';
import { qualifierOf } from '../catalog/definitions.js';
import { declaredSql } from '../core/declared-types.js';
import { SqlError } from '../core/errors.js';
import { quoteIfNeeded } from '../core/types.js';
import { quoteString } from '../core/value-text.js';
import type { Shape } from '../engine/providers/provider.js';
import { shapeOf } from './columns.js';
import { shownPairs } from './describe.js';
import { type Command, outputOfTexts } from './output.js';

type Clause = string | false | undefined;

const joined = (clauses: readonly Clause[], separator: string) => clauses.filter(Boolean).join(separator);
const block = (head: string, items: readonly string[]) => items.length > 0 && `${head} (\n  ${items.join(',\n  ')})`;
const pairsBlock = (head: string, pairs: readonly string[][]) =>
  block(
    head,
    pairs.map((pair) => pair.map(quoteString).join(' = ')),
  );
const commentOf = ({ comment }: Pick<Definition, 'comment'>) =>
  comment !== undefined && `COMMENT ${quoteString(comment)}`;

const tableClauses = (table: TableDefinition, { columns, partitionedBy }: Shape): Clause[] => [
  block(
    `CREATE TABLE ${qualifierOf(table).map(quoteIfNeeded).join('.')}`,
    columns.map((column) =>
      joined(
        [
          quoteIfNeeded(column.name),
          declaredSql(column.declared ?? column.type),
          !column.nullable && 'NOT NULL',
          column.default && `DEFAULT ${column.default}`,
          commentOf(column),
        ],
        ' ',
      ),
    ),
  ),
  `USING ${table.format}`,
  pairsBlock(
    'OPTIONS',
    shownPairs(table.options).filter(([key]) => key !== 'path'),
  ),
  partitionedBy.length > 0 && `PARTITIONED BY (${partitionedBy.map(quoteIfNeeded).join(', ')})`,
  commentOf(table),
  table.options.path && `LOCATION ${quoteString(table.options.path)}`,
  pairsBlock('TBLPROPERTIES', shownPairs(table.properties)),
];

const viewClauses = (view: ViewDefinition, { columns }: Shape): Clause[] => [
  block(
    `CREATE VIEW ${view.database}.${quoteIfNeeded(view.name)}`,
    columns.map((column) => joined([quoteIfNeeded(column.name), commentOf(column)], ' ')),
  ),
  commentOf(view),
  pairsBlock('TBLPROPERTIES', shownPairs(view.properties)),
  `WITH SCHEMA ${view.queryColumns ? 'COMPENSATION' : 'EVOLUTION'}`,
  `AS ${view.sql}`,
];

export const showCreate: Command<'ShowCreate'> = async ({ name }, context) => {
  const object = context.require(name);
  if (object.kind === 'temporaryView' || context.loader.isTemporary(object))
    throw new SqlError('EXPECT_PERMANENT_VIEW_NOT_TEMP', `\`${object.name}\` is a temporary view.`, name.span);
  const shape = await shapeOf(object, context);
  const clauses = object.kind === 'table' ? tableClauses(object, shape) : viewClauses(object, shape);
  return outputOfTexts(['createtab_stmt'], [[`${joined(clauses, '\n')}\n`]]);
};
