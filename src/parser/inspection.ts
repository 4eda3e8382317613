// SHOW and DESCRIBE.
import type { Statement } from '../logical/statement.js';
import type { TableQuery } from '../logical/syntax.js';
import {
  accept,
  at,
  choose,
  expect,
  gate,
  mark,
  maybe,
  on,
  otherwise,
  parenthesized,
  repeat,
  rule,
  sourceOf,
  when,
} from './grammar.js';
import { identifier, NAME, objectName, stringValue } from './names.js';
import { propertyKey } from './options.js';
import { QUERY_START, query } from './queries.js';
import { relationPrimary } from './relations.js';
import { DATABASE, partitionSpec, refused } from './statement-parts.js';

const inDatabase = () => when('IN|FROM', () => objectName());

function pattern(): string | undefined {
  accept('LIKE');
  return maybe(`<string>|${NAME}`, () => choose(['<string>', stringValue], otherwise(identifier)));
}

export const show = rule(
  'show',
  (): Statement =>
    choose<Statement>(
      on('CACHE ADVICE', () => ({ kind: 'ShowCacheAdvice' })),
      on('CACHE', () => ({ kind: 'ShowCache' })),
      on('DATABASES|SCHEMAS|NAMESPACES', () => ({ kind: 'ShowDatabases', database: inDatabase(), pattern: pattern() })),
      on('CATALOGS', () => ({ kind: 'ShowCatalogs', pattern: pattern() })),
      on(`CURRENT ${DATABASE}`, () => ({ kind: 'ShowCurrentDatabase' })),
      on('TABLES', () => ({ kind: 'ShowTables', database: inDatabase(), pattern: pattern() })),
      on('TABLE EXTENDED', () => ({
        kind: 'ShowTables',
        isExtended: true,
        database: inDatabase(),
        pattern: pattern(),
      })),
      on('VIEWS', () => ({ kind: 'ShowViews', database: inDatabase(), pattern: pattern() })),
      on('COLUMNS IN|FROM', () => ({ kind: 'ShowColumns', name: objectName(), database: inDatabase() })),
      on('PARTITIONS', () => ({ kind: 'ShowPartitions', name: objectName(), partition: partitionSpec() })),
      on('TBLPROPERTIES', () => ({
        kind: 'ShowProperties',
        name: objectName(),
        key: maybe('(', () => parenthesized(propertyKey)),
      })),
      on('CREATE TABLE', () => {
        const name = objectName();
        maybe('AS SERDE', () => choose(refused('AS SERDE', 'SHOW CREATE TABLE ... AS SERDE')));
        return { kind: 'ShowCreate', name };
      }),
      otherwise(() => {
        const isUserOnly = accept('USER');
        accept('ALL|SYSTEM');
        expect('FUNCTIONS');
        return { kind: 'ShowFunctions', isUserOnly, database: inDatabase(), pattern: pattern() };
      }),
    ),
);

const SYMBOL = '<=>|<>|!=|==|<=|>=|<<|=|<|>|+|-|*|/|%|~|&|^|!';
const AT_OPERATOR = gate('operator', () => at(SYMBOL) || at('|') || at('||'));

const operatorName = rule('operatorName', (): string => {
  const span = mark();
  const symbol = () =>
    choose(
      on(SYMBOL, () => {}),
      on('|', () => {}),
      on('||', () => {}),
    );
  symbol();
  repeat(AT_OPERATOR, symbol);
  return sourceOf(span());
});

const AT_QUERY = gate(
  'query',
  () => (at(`(|QUERY|${QUERY_START}`) && !at('TABLE') && !at('<end>', 2)) || at('QUERY TABLE'),
);

const tableOrPath = rule('tableOrPath', (): TableQuery => {
  const span = mark();
  return choose<TableQuery>(
    ['<string>', () => ({ kind: 'Table', name: [stringValue()], isPath: true, span: span() })],
    otherwise(() => ({ kind: 'Table', name: objectName().parts, span: span() })),
  );
});

export const describe = rule(
  'describe',
  (): Statement =>
    choose<Statement>(
      [
        gate('function', () => at('FUNCTION') && !at('<end>', 2)),
        () => {
          expect('FUNCTION');
          const isExtended = accept('EXTENDED');
          return {
            kind: 'DescribeFunction',
            isExtended,
            name: choose(['<string>', stringValue], [AT_OPERATOR, operatorName], otherwise(identifier)),
          };
        },
      ],
      [
        `${DATABASE} ${NAME}`,
        () => {
          expect(DATABASE);
          return { kind: 'DescribeDatabase', isExtended: accept('EXTENDED'), name: objectName() };
        },
      ],
      [
        `HISTORY <string>|${NAME}`,
        () => {
          expect('HISTORY');
          const source = tableOrPath();
          return { kind: 'DescribeHistory', source, limit: when('LIMIT <number>', ({ image }) => Number(image)) };
        },
      ],
      [
        `DETAIL <string>|${NAME}`,
        () => {
          expect('DETAIL');
          return { kind: 'DescribeDetail', source: tableOrPath() };
        },
      ],
      ['<string>', () => ({ kind: 'DescribeQuery', query: relationPrimary() })],
      [
        AT_QUERY,
        () => {
          accept('QUERY');
          return { kind: 'DescribeQuery', query: query() };
        },
      ],
      otherwise(() => {
        accept('TABLE');
        const isExtended = accept('EXTENDED|FORMATTED');
        const name = objectName();
        const partition = partitionSpec();
        const column = maybe(NAME, () => choose(refused('AS', 'DESCRIBE ... AS JSON'), otherwise(objectName)));
        return { kind: 'DescribeTable', isExtended, name, partition, column };
      }),
    ),
);
