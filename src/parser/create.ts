// CREATE TABLE, VIEW and DATABASE.

import { SqlError } from '../core/errors.js';
import type { Statement, StatementOf } from '../logical/statement.js';
import {
  accept,
  at,
  build,
  choose,
  expect,
  gate,
  list,
  maybe,
  on,
  otherwise,
  parenthesized,
  peek,
  repeat,
  rule,
  syntaxError,
  when,
} from './grammar.js';
import { rowFormat, storedAs } from './hive-storage.js';
import { identifier, NAME, objectName, stringValue } from './names.js';
import { options, properties } from './options.js';
import { QUERY_START } from './queries.js';
import { createFunction } from './routines.js';
import { AT_BODY, body, DATABASE, queryText, refused, tableColumn, tableColumns } from './statement-parts.js';
import { spanOfToken } from './tokens.js';

type Table = StatementOf<'CreateTable'>;
type Creation = Pick<Table, 'name' | 'temporary' | 'isGlobal' | 'replace' | 'ifNotExists'>;

/** Bucketing and clustering only arrange files, so no answer depends on them. */
const arrangement = rule('arrangement', (): Partial<Table> => {
  expect('CLUSTERED|CLUSTER BY');
  const columns = () => parenthesized(() => list(() => [objectName(), accept('ASC|DESC')]));
  columns();
  when('SORTED BY', columns);
  accept('INTO <number> BUCKETS');
  return {};
});

const partitionColumn = rule('partitionColumn', () =>
  choose<Table['partitionedBy'][number]>(
    [`${NAME} ,|)`, () => ({ name: identifier() })],
    refused('<word> (', 'Partitioning by an expression'),
    otherwise(tableColumn),
  ),
);

const tableDefinition = rule('tableDefinition', (creation: Creation): Statement => {
  const like = when('LIKE', () => objectName());
  const columns = maybe(
    gate('columns', () => at(`( ${NAME}`) && !at(`( ${QUERY_START}`)),
    () => parenthesized(tableColumns),
  );
  let table: Table = { kind: 'CreateTable', ...creation, like, columns, options: {}, partitionedBy: [] };
  const seen = new Set<string>();
  repeat('USING|STORED|OPTIONS|LOCATION|PARTITIONED|COMMENT|TBLPROPERTIES|CLUSTERED|CLUSTER|ROW|SKEWED|DEFAULT', () => {
    build(() => {
      if (seen.size === seen.add(peek().tokenType.name).size)
        throw new SqlError('DUPLICATE_CLAUSES', `${peek().tokenType.name} is given twice.`, spanOfToken(peek()));
      if (seen.has('USING') && (seen.has('ROW') || seen.has('STORED')))
        throw syntaxError(peek(), " A table has either USING or Hive's ROW FORMAT and STORED AS.");
    });
    const clause = choose<Partial<Table>>(
      on('USING', () => ({ format: list(identifier, '.').join('.') })),
      ['STORED', () => ({ format: 'hive', options: { ...table.options, ...storedAs() } })],
      ['ROW', () => ({ format: 'hive', options: { ...table.options, ...rowFormat() } })],
      on('OPTIONS', () => ({ options: { ...table.options, ...options() } })),
      on('LOCATION', () => ({ options: { ...table.options, path: stringValue() } })),
      on('PARTITIONED BY', () => ({ partitionedBy: parenthesized(() => list(partitionColumn)) })),
      on('COMMENT', () => ({ comment: stringValue() })),
      on('TBLPROPERTIES', () => ({ properties: properties() })),
      ['CLUSTERED|CLUSTER', arrangement],
      refused('SKEWED', 'SKEWED BY'),
      refused('DEFAULT', 'A collation'),
    );
    table = { ...table, ...clause };
  });
  return { ...table, query: maybe(AT_BODY, body)?.query };
});

const viewDefinition = rule('viewDefinition', (creation: Creation): Statement => {
  const columns = maybe('(', () =>
    parenthesized(() => list(() => ({ name: identifier(), comment: when('COMMENT', () => stringValue()) }))),
  );
  let notes = {};
  repeat('COMMENT|TBLPROPERTIES|WITH|DEFAULT', () => {
    const clause = choose<object>(
      on('COMMENT', () => ({ comment: stringValue() })),
      on('TBLPROPERTIES', () => ({ properties: properties() })),
      on('WITH SCHEMA EVOLUTION', () => ({ evolves: true })),
      on('WITH SCHEMA COMPENSATION', () => ({})),
      refused('WITH SCHEMA', 'This schema mode'),
      refused('DEFAULT', 'A collation'),
    );
    notes = { ...notes, ...clause };
  });
  expect('AS');
  const text = queryText();
  return build(() => ({
    kind: 'CreateView',
    ...creation,
    ...notes,
    columns: columns?.map(({ name }) => name),
    columnComments: columns?.map(({ comment }) => comment ?? null),
    body: text,
  }));
});

const database = rule('database', (): Statement => {
  const head = { kind: 'CreateDatabase', ifNotExists: accept('IF NOT EXISTS'), name: objectName() } as const;
  let notes = {};
  repeat('COMMENT|WITH|LOCATION', () => {
    const clause = choose<object>(
      on('COMMENT', () => ({ comment: stringValue() })),
      on('WITH DBPROPERTIES|PROPERTIES', () => ({ properties: properties() })),
      // Its managed tables are in the store all the same.
      on('LOCATION <string>', () => ({})),
    );
    notes = { ...notes, ...clause };
  });
  return { ...head, ...notes };
});

export const create = rule('create', (): Statement => {
  const replace = accept('OR REPLACE');
  const isGlobal = accept('GLOBAL');
  const temporary = accept('TEMP|TEMPORARY') || isGlobal;
  const creation = (): Creation => ({
    replace,
    temporary,
    isGlobal,
    ifNotExists: accept('IF NOT EXISTS'),
    name: objectName(),
  });
  accept('EXTERNAL');
  return choose<Statement>(
    on('TABLE', () => tableDefinition(creation())),
    on('FUNCTION', () => createFunction(replace, temporary)),
    on(DATABASE, () => database()),
    on('VIEW', () => {
      const view = creation();
      return choose<Statement>(
        [
          gate('source', () => temporary && (at('USING') || (at(`( ${NAME} <word>`) && !at('COMMENT', 3)))),
          () => tableDefinition(view),
        ],
        otherwise(() => viewDefinition(view)),
      );
    }),
  );
});
