import type { ExplainMode, PartitionSpec, QueryText, Statement, StatementOf } from '../logical/statement.js';
import type { Options, Query } from '../logical/syntax.js';
import { operation } from './expressions.js';
import {
  accept,
  at,
  choose,
  expect,
  gate,
  list,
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
import { identifier, identifierList, NAME, objectName, stringValue } from './names.js';
import { options } from './options.js';
import { AT_SUBQUERY, QUERY_START, query } from './queries.js';
import { columnDefinition, columnDefinitions } from './types.js';

const queryText = rule('queryText', (): QueryText => {
  const span = mark();
  return { query: query(), sql: sourceOf(span()) };
});

const AT_BODY = gate('body', () => at(`AS|(|${QUERY_START}`));

const body = rule('body', (): QueryText => {
  accept('AS');
  return queryText();
});

const partitionSpec = rule(
  'partitionSpec',
  (): PartitionSpec =>
    when('PARTITION', () =>
      parenthesized(() => list(() => ({ name: identifier(), value: when('=', () => operation(1)) }))),
    ) ?? [],
);

type Creation = Pick<StatementOf<'CreateTable'>, 'name' | 'temporary' | 'replace' | 'ifNotExists'>;

const tableDefinition = rule('tableDefinition', (creation: Creation): Statement => {
  const columns = maybe(
    gate('columns', () => at(`( ${NAME}`) && !at(`( ${QUERY_START}`)),
    () => parenthesized(columnDefinitions),
  );
  const format = when('USING', () => identifier());
  let merged: Options = {};
  let partitionedBy: StatementOf<'CreateTable'>['partitionedBy'] = [];
  repeat('OPTIONS|LOCATION|PARTITIONED|COMMENT', () =>
    choose<unknown>(
      on('OPTIONS', () => (merged = { ...merged, ...options() })),
      on('LOCATION', () => (merged = { ...merged, path: stringValue() })),
      on(
        'PARTITIONED BY',
        () =>
          (partitionedBy = parenthesized(() =>
            list(() => choose([`${NAME} ,|)`, () => ({ name: identifier() })], otherwise(columnDefinition))),
          )),
      ),
      on('COMMENT', () => stringValue()),
    ),
  );
  return {
    kind: 'CreateTable',
    ...creation,
    columns,
    format,
    options: merged,
    partitionedBy,
    query: maybe(AT_BODY, body)?.query,
  };
});

const create = rule('create', (): Statement => {
  const replace = accept('OR REPLACE');
  const temporary = accept('TEMP|TEMPORARY');
  const creation = (): Creation => ({ replace, temporary, ifNotExists: accept('IF NOT EXISTS'), name: objectName() });
  accept('EXTERNAL');
  return choose<Statement>(
    on('TABLE', () => tableDefinition(creation())),
    on('VIEW', () => {
      const view = creation();
      return choose<Statement>(
        [
          gate('source', () => temporary && (at('USING') || (at(`( ${NAME} <word>`) && !at('COMMENT', 3)))),
          () => tableDefinition(view),
        ],
        otherwise(() => {
          const columns = maybe('(', identifierList);
          expect('AS');
          return { kind: 'CreateView', ...view, columns, body: queryText() };
        }),
      );
    }),
  );
});

const insert = rule('insert', (): Statement => {
  const overwrite = choose(
    on('INTO', () => false),
    on('OVERWRITE', () => true),
  );
  accept('TABLE');
  const name = objectName();
  const partition = partitionSpec();
  const columns = maybe(
    gate('columns', () => at('(') && !AT_SUBQUERY.holds()),
    identifierList,
  );
  return { kind: 'Insert', name, overwrite, partition, columns, query: query() };
});

const overwriteDirectory = rule('overwriteDirectory', (): Statement => {
  expect('INSERT OVERWRITE');
  accept('LOCAL');
  expect('DIRECTORY');
  const path = maybe('<string>', stringValue);
  expect('USING');
  const format = identifier();
  const given = when('OPTIONS', () => options());
  return { kind: 'OverwriteDirectory', format, options: { ...given, ...(path && { path }) }, query: query() };
});

const copy = rule('copy', (): Statement => {
  const source = choose<Query>(
    ['(', () => parenthesized(query)],
    otherwise(() => {
      const { parts, span } = objectName();
      return { kind: 'Table', name: parts, span };
    }),
  );
  expect('TO');
  const path = stringValue();
  accept('WITH|OPTIONS');
  return { kind: 'Copy', query: source, path, options: maybe('(', () => options()) ?? {} };
});

const alter = rule('alter', (): Statement => {
  const name = objectName();
  return choose<Statement>(
    on('RENAME TO', () => ({ kind: 'Rename', name, newName: objectName() })),
    on('ADD COLUMN|COLUMNS', () => ({
      kind: 'AddColumns',
      name,
      columns: choose(['(', () => parenthesized(columnDefinitions)], otherwise(columnDefinitions)),
    })),
    on('DROP', () => ({ kind: 'DropPartition', name, ifExists: accept('IF EXISTS'), partition: partitionSpec() })),
    [AT_BODY, () => ({ kind: 'AlterView', name, body: body() })],
  );
});

const cache = rule('cache', (): Statement => {
  const lazy = accept('LAZY');
  expect('TABLE');
  return {
    kind: 'Cache',
    lazy,
    name: objectName(),
    options: when('OPTIONS', () => options()) ?? {},
    body: maybe(AT_BODY, body),
  };
});

export const statement = rule(
  'statement',
  (): Statement =>
    choose<Statement>(
      [
        gate('explain cache', () => at('EXPLAIN CACHE') && !at('TABLE|LAZY', 3)),
        () => {
          expect('EXPLAIN CACHE');
          return { kind: 'ExplainCache', query: query() };
        },
      ],
      on('EXPLAIN', () => ({
        kind: 'Explain',
        mode: when('EXTENDED|FORMATTED|ANALYZE', ({ image }) => image.toLowerCase() as ExplainMode) ?? 'simple',
        statement: statement(),
      })),
      on('CREATE', () => create()),
      [
        gate(
          'directory',
          () => at('INSERT OVERWRITE LOCAL DIRECTORY') || at('INSERT OVERWRITE DIRECTORY <string>|USING'),
        ),
        () => overwriteDirectory(),
      ],
      on('COPY', () => copy()),
      on('INSERT', () => insert()),
      on('ALTER TABLE|VIEW', () => alter()),
      on('DROP TABLE|VIEW', ({ image }) => ({
        kind: 'Drop',
        objectKind: image.toLowerCase() as 'table' | 'view',
        ifExists: accept('IF EXISTS'),
        name: objectName(),
      })),
      on('TRUNCATE TABLE', () => ({ kind: 'Truncate', name: objectName(), partition: partitionSpec() })),
      on('CACHE', () => cache()),
      on('UNCACHE TABLE', () => ({ kind: 'Uncache', ifExists: accept('IF EXISTS'), name: objectName() })),
      on('CLEAR CACHE', () => ({ kind: 'ClearCache' })),
      on('SHOW CACHE ADVICE', () => ({ kind: 'ShowCacheAdvice' })),
      on('SHOW CACHE', () => ({ kind: 'ShowCache' })),
      on('REFRESH TABLE', () => ({ kind: 'Refresh', name: objectName() })),
      on('SET TIME ZONE', () => ({ kind: 'Set', key: 'spark.sql.session.timeZone', value: stringValue() })),
      otherwise(() => ({ kind: 'Query', query: query() })),
    ),
);
