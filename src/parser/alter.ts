// ALTER TABLE and ALTER VIEW.
import type { ColumnChange, ObjectName, Statement } from '../logical/statement.js';
import { accept, choose, expect, list, maybe, on, otherwise, parenthesized, repeat, rule } from './grammar.js';
import { identifier, objectName, stringValue } from './names.js';
import { properties, propertyKey } from './options.js';
import {
  AT_BODY,
  body,
  expressionText,
  partitionSpec,
  partitionValues,
  refused,
  tableColumn,
  tableColumns,
} from './statement-parts.js';
import { declaredType } from './types.js';

const columnChange = rule('columnChange', (): ColumnChange => {
  const name = identifier();
  return choose<ColumnChange>(
    on('COMMENT', () => ({ name, comment: stringValue() })),
    on('SET DEFAULT', () => ({ name, default: expressionText() })),
    on('DROP DEFAULT', () => ({ name, default: undefined })),
    on('DROP NOT NULL', () => ({ name })),
    on('TYPE', () => ({ name, newType: declaredType() })),
    refused('SET NOT NULL', 'SET NOT NULL'),
    refused('FIRST|AFTER', 'Moving a column'),
    otherwise(() => {
      const column = tableColumn();
      return {
        name,
        newName: column.name,
        newType: column.declared ?? column.type,
        ...(column.comment !== undefined && { comment: column.comment }),
      };
    }),
  );
});

const partitions = rule('partitions', () => {
  const one = () => {
    expect('PARTITION');
    const values = partitionValues();
    maybe('LOCATION', () => choose(refused('LOCATION', 'A LOCATION for a partition')));
    accept(',');
    return values;
  };
  const all = [one()];
  repeat('PARTITION', () => all.push(one()));
  accept('PURGE');
  return all;
});

export const alter = rule(
  'alter',
  (name: ObjectName, objectKind: 'table' | 'view'): Statement =>
    choose<Statement>(
      on('RENAME TO', () => ({ kind: 'Rename', name, objectKind, newName: objectName() })),
      on('ADD COLUMN|COLUMNS', () => ({
        kind: 'AddColumns',
        name,
        columns: choose(['(', () => parenthesized(tableColumns)], otherwise(tableColumns)),
      })),
      on('ALTER|CHANGE', () => {
        accept('COLUMN');
        return { kind: 'AlterColumns', name, changes: list(columnChange) };
      }),
      on('SET TBLPROPERTIES', () => ({ kind: 'Annotate', name, objectKind, properties: properties() })),
      on('UNSET TBLPROPERTIES', () => {
        accept('IF EXISTS');
        return { kind: 'Annotate', name, objectKind, unset: parenthesized(() => list(propertyKey)) };
      }),
      on('SET LOCATION', () => ({ kind: 'SetLocation', name, path: stringValue() })),
      on('RECOVER PARTITIONS', () => ({ kind: 'Maintain', name })),
      refused('RENAME COLUMN', 'RENAME COLUMN on a table of files'),
      refused('DROP COLUMN|COLUMNS', 'DROP COLUMN on a table of files'),
      refused('REPLACE COLUMNS', 'REPLACE COLUMNS on a table of files'),
      refused('ADD|DROP CONSTRAINT', 'A constraint'),
      refused('SET SERDE|SERDEPROPERTIES', "Hive's storage clauses"),
      on('ADD', () => ({
        kind: 'AddPartitions',
        name,
        ifNotExists: accept('IF NOT EXISTS'),
        partitions: partitions(),
      })),
      on('DROP', () => ({ kind: 'DropPartitions', name, ifExists: accept('IF EXISTS'), partitions: partitions() })),
      on('PARTITION', () => {
        const from = partitionValues();
        expect('RENAME TO');
        return { kind: 'RenamePartition', name, from, to: partitionSpec() };
      }),
      [AT_BODY, () => ({ kind: 'AlterView', name, body: body() })],
    ),
);
