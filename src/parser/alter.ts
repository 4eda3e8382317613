// ALTER TABLE and ALTER VIEW.
import type { ColumnChange, ObjectName, Statement } from '../logical/statement.js';
import {
  accept,
  build,
  choose,
  expect,
  list,
  maybe,
  on,
  otherwise,
  parenthesized,
  repeat,
  rule,
  when,
} from './grammar.js';
import { serde } from './hive-storage.js';
import { identifier, objectName, stringValue } from './names.js';
import { options, properties, propertyKey } from './options.js';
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

const columnName = rule('alteredColumn', (): string => {
  const name = identifier();
  maybe('.', () => choose(refused('.', 'Altering a field of a struct')));
  return name;
});

const columnChange = rule('columnChange', (): ColumnChange => {
  const name = columnName();
  return choose<ColumnChange>(
    on('COMMENT', () => ({ name, comment: stringValue() })),
    on('SET DEFAULT', () => ({ name, default: expressionText() })),
    on('DROP DEFAULT', () => ({ name, default: undefined })),
    on('DROP NOT NULL', () => ({ name, nullable: true })),
    on('TYPE', () => ({ name, newType: declaredType() })),
    on('SET NOT NULL', () => ({ name, nullable: false })),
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

const columnNames = rule('alteredColumns', () =>
  choose(
    ['(', () => parenthesized(() => list(columnName))],
    otherwise(() => list(columnName)),
  ),
);

const partitions = rule('partitions', () => {
  const one = () => {
    expect('PARTITION');
    const partition = { spec: partitionValues(), location: when('LOCATION', () => stringValue()) };
    accept(',');
    return partition;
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
        ifNotExists: accept('IF NOT EXISTS'),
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
      on('RENAME COLUMN', () => {
        const column = columnName();
        expect('TO');
        return { kind: 'AlterColumns', name, changes: [{ name: column, newName: identifier() }] };
      }),
      on('DROP COLUMN|COLUMNS', () => ({
        kind: 'DropColumns',
        name,
        ifExists: accept('IF EXISTS'),
        columns: columnNames(),
      })),
      refused('REPLACE COLUMNS', 'REPLACE COLUMNS'),
      refused('ADD|DROP CONSTRAINT', 'A constraint'),
      on('SET SERDE', () => ({ kind: 'SetSerde', name, options: serde() })),
      on('SET SERDEPROPERTIES', () => ({ kind: 'SetSerde', name, options: options() })),
      on('ADD', () => ({
        kind: 'AddPartitions',
        name,
        ifNotExists: accept('IF NOT EXISTS'),
        partitions: partitions(),
      })),
      on('DROP', () => {
        const ifExists = accept('IF EXISTS');
        const dropped = partitions();
        return build(() => ({ kind: 'DropPartitions', name, ifExists, partitions: dropped.map(({ spec }) => spec) }));
      }),
      on('PARTITION', () => {
        const from = partitionValues();
        maybe('SET', () =>
          choose(refused('SET', "Changing a partition's storage, instead of dropping and adding it,")),
        );
        expect('RENAME TO');
        return { kind: 'RenamePartition', name, from, to: partitionSpec() };
      }),
      [AT_BODY, () => ({ kind: 'AlterView', name, body: body() })],
    ),
);
