// Tells the statements apart, and reads the short ones.

import type { ExplainMode, Statement, StatementOf } from '../logical/statement.js';
import type { Query } from '../logical/syntax.js';
import { alter } from './alter.js';
import { create } from './create.js';
import { expression } from './expressions.js';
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
  repeat,
  rule,
  when,
} from './grammar.js';
import { rowFormat, storedAs } from './hive-storage.js';
import { describe, show } from './inspection.js';
import { identifier, identifierList, NAME, objectName, stringValue } from './names.js';
import { options, properties, propertyKey } from './options.js';
import { AT_SUBQUERY, afterParentheses, query, selectFrom, withClause } from './queries.js';
import { fromClause } from './relations.js';
import { deleteFrom, merge, update } from './row-changes.js';
import { AT_BODY, body, DATABASE, partitionSpec, refused } from './statement-parts.js';
import { declare, executeImmediate, setVariables } from './variables.js';

/** `source` is a FROM clause that came first. */
const insert = rule('insert', (source?: Query): StatementOf<'Insert'> => {
  const overwrite = choose(
    on('INSERT INTO', () => false),
    on('INSERT OVERWRITE', () => true),
  );
  accept('TABLE');
  const name = objectName();
  const partition = partitionSpec();
  const ifNotExists = accept('IF NOT EXISTS');
  const byName = accept('BY NAME');
  maybe('REPLACE', () => choose(refused('REPLACE', 'INSERT ... REPLACE WHERE')));
  const columns = maybe(
    gate('columns', () => !byName && at('(') && !AT_SUBQUERY.holds()),
    identifierList,
  );
  return {
    kind: 'Insert',
    name,
    overwrite,
    partition,
    ifNotExists,
    byName,
    columns,
    query: insertedQuery(source),
  };
});

type Write = StatementOf<'Insert'> | StatementOf<'OverwriteDirectory'>;

const fromInsert = rule('fromInsert', (): Write | StatementOf<'Inserts'> => {
  expect('FROM');
  const source = fromClause();
  const write = () =>
    choose<Write>(
      [AT_DIRECTORY, () => overwriteDirectory(source)],
      otherwise(() => insert(source)),
    );
  const inserts = [write()];
  repeat('INSERT', () => inserts.push(write()));
  return inserts.length === 1 ? inserts[0] : { kind: 'Inserts', inserts };
});

/** `source` is a FROM clause that came first. */
const insertedQuery = (source: Query | undefined) =>
  choose([gate('source', () => source !== undefined), () => selectFrom(source!)], otherwise(query));

const loadData = rule('loadData', (): Statement => {
  accept('LOCAL');
  expect('INPATH');
  const path = stringValue();
  const overwrite = accept('OVERWRITE');
  expect('INTO TABLE');
  return { kind: 'LoadData', path, overwrite, name: objectName(), partition: partitionSpec() };
});

/** Delta Lake's clauses only say how to arrange the files, and which old ones to keep. */
const optimize = rule('optimize', (): Statement => {
  const name = objectName();
  accept('FULL');
  when('WHERE', () => expression());
  when('ZORDER BY', () => list(expression));
  return { kind: 'Optimize', name };
});

const vacuum = rule('vacuum', (): Statement => {
  const name = choose(refused('<string>', 'VACUUM of a Delta Lake table in files of its own'), otherwise(objectName));
  accept('RETAIN <number> HOURS');
  return accept('DRY RUN') ? { kind: 'Maintain', name } : { kind: 'Vacuum', name };
});

/** Whether the statement starts with this word, and writes. */
function leadsToWrite(word: string): boolean {
  if (!at(word)) return false;
  for (
    let distance = 2;
    !at('SELECT|<end>', distance);
    distance = at('(', distance) ? afterParentheses(distance) : distance + 1
  )
    if (
      ['INSERT INTO|OVERWRITE', 'MERGE INTO', 'DELETE FROM'].some((phrase) => at(phrase, distance)) ||
      at(') UPDATE', distance - 1)
    )
      return true;
  return false;
}

type RowChangeKind = 'Update' | 'Delete' | 'Merge';

const withWrite = rule('withWrite', (): Statement => {
  const common = withClause();
  const write = choose<Write | Extract<Statement, { kind: 'Inserts' | RowChangeKind }>>(
    [AT_DIRECTORY, () => overwriteDirectory()],
    ['INSERT', () => insert()],
    ['FROM', fromInsert],
    ['UPDATE', update],
    ['DELETE', deleteFrom],
    ['MERGE', merge],
  );
  const within = (one: Write): Write => ({ ...one, query: { kind: 'With', ...common!, body: one.query } });
  return build(() => {
    if (write.kind === 'Inserts') return { ...write, inserts: write.inserts.map(within) };
    return 'query' in write ? within(write) : { ...write, common };
  });
});

const AT_DIRECTORY = gate(
  'directory',
  () => at('INSERT OVERWRITE LOCAL DIRECTORY') || at('INSERT OVERWRITE DIRECTORY <string>|USING'),
);

const overwriteDirectory = rule('overwriteDirectory', (source?: Query): StatementOf<'OverwriteDirectory'> => {
  expect('INSERT OVERWRITE');
  accept('LOCAL');
  expect('DIRECTORY');
  const path = maybe('<string>', stringValue);
  const format = when('USING', () => list(identifier, '.').join('.')) ?? 'hive';
  const given = { ...when('OPTIONS', () => options()), ...maybe('ROW', rowFormat), ...maybe('STORED', storedAs) };
  return {
    kind: 'OverwriteDirectory',
    format,
    options: { ...given, ...(path && { path }) },
    query: insertedQuery(source),
  };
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

const kindOf = ({ image }: { image: string }) => image.toLowerCase() as 'table' | 'view';

const drop = rule(
  'drop',
  (): Statement =>
    choose<Statement>(
      on('TABLE|VIEW', (word) => {
        const ifExists = accept('IF EXISTS');
        const name = objectName();
        accept('PURGE');
        return { kind: 'Drop', objectKind: kindOf(word), ifExists, name };
      }),
      on(DATABASE, () => {
        const ifExists = accept('IF EXISTS');
        const name = objectName();
        return {
          kind: 'DropDatabase',
          ifExists,
          name,
          cascades: when('CASCADE|RESTRICT', ({ image }) => /^c/i.test(image)) === true,
        };
      }),
      [
        gate('function', () => at('FUNCTION') || at('TEMP|TEMPORARY FUNCTION')),
        () => {
          const temporary = accept('TEMP|TEMPORARY');
          expect('FUNCTION');
          return { kind: 'DropFunction', temporary, ifExists: accept('IF EXISTS'), name: objectName() };
        },
      ],
      on('TEMP|TEMPORARY VAR|VARIABLE', () => ({
        kind: 'DropVariable',
        ifExists: accept('IF EXISTS'),
        name: objectName(),
      })),
    ),
);

const alterDatabase = rule('alterDatabase', (): Statement => {
  const head = { kind: 'AlterDatabase', name: objectName() } as const;
  return choose<Statement>(
    on('SET DBPROPERTIES|PROPERTIES', () => ({ ...head, properties: properties() })),
    on('UNSET DBPROPERTIES|PROPERTIES', () => ({ ...head, unset: parenthesized(() => list(propertyKey)) })),
    on('SET LOCATION <string>', () => head),
  );
});

const commentText = rule('commentText', (): string => {
  expect('IS');
  return choose(
    on('NULL', () => ''),
    otherwise(stringValue),
  );
});

const statistics = rule('statistics', (): Statement => {
  const name = choose(
    on('TABLE', () => objectName()),
    on('TABLES', () => void when('IN|FROM', () => objectName())),
  );
  partitionSpec();
  expect('COMPUTE STATISTICS');
  accept('NOSCAN');
  accept('FOR ALL COLUMNS');
  return { kind: 'Maintain', name, columns: when('FOR COLUMNS', () => list(identifier)) };
});

const repair = rule('repair', (): Statement => {
  accept('MSCK');
  expect('REPAIR TABLE');
  const name = objectName();
  accept('ADD|DROP|SYNC PARTITIONS');
  return { kind: 'Maintain', name };
});

const timeZone = rule(
  'timeZone',
  (): Statement =>
    choose<Statement>(
      on('LOCAL', () => ({ kind: 'SetTimeZone' })),
      otherwise(() => ({ kind: 'SetTimeZone', zone: expression() })),
    ),
);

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

const queryStatement = (): Statement => ({ kind: 'Query', query: query() });

export const statement = rule('statement', (): Statement => {
  // Most statements are these, and setting up all the alternatives takes as long as reading a short one.
  if (at('SELECT')) return queryStatement();
  return choose<Statement>(
    [
      gate('explain cache', () => at('EXPLAIN CACHE') && !at('TABLE|LAZY', 3)),
      () => {
        expect('EXPLAIN CACHE');
        return { kind: 'ExplainCache', query: query() };
      },
    ],
    on('EXPLAIN', () => ({
      kind: 'Explain',
      mode:
        when(
          'EXTENDED|FORMATTED|ANALYZE|COST|CODEGEN',
          ({ image }) => image.toLowerCase().replace(/^co.*/, 'extended') as ExplainMode,
        ) ?? 'simple',
      statement: statement(),
    })),
    on('CREATE', () => create()),
    [AT_DIRECTORY, () => overwriteDirectory()],
    on('LOAD DATA', () => loadData()),
    on('COPY', () => copy()),
    ['INSERT', () => insert()],
    ['UPDATE', update],
    ['DELETE', deleteFrom],
    ['MERGE', merge],
    on('OPTIMIZE', () => optimize()),
    on('VACUUM', () => vacuum()),
    [gate('from write', () => leadsToWrite('FROM')), fromInsert],
    [gate('with write', () => leadsToWrite('WITH')), withWrite],
    on('ALTER TABLE|VIEW', (word) => alter(objectName(), kindOf(word))),
    on(`ALTER ${DATABASE}`, () => alterDatabase()),
    on('DROP', () => drop()),
    on('USE', () => {
      maybe(`${DATABASE} ${NAME}`, () => expect(DATABASE));
      return { kind: 'Use', name: objectName() };
    }),
    on('SET CATALOG', () => ({
      kind: 'Use',
      isCatalog: true,
      name: { parts: [choose(['<string>', stringValue], otherwise(identifier))] },
    })),
    on('COMMENT ON TABLE', () => ({
      kind: 'Annotate',
      name: objectName(),
      objectKind: 'table',
      comment: commentText(),
    })),
    on(`COMMENT ON ${DATABASE}`, () => ({ kind: 'AlterDatabase', name: objectName(), comment: commentText() })),
    on('ANALYZE', () => statistics()),
    ['MSCK|REPAIR', repair],
    on('DESC|DESCRIBE', () => describe()),
    on('DECLARE', () => declare()),
    on('SET VAR|VARIABLE', () => setVariables()),
    on('EXECUTE IMMEDIATE', () => executeImmediate()),
    on('TRUNCATE TABLE', () => ({ kind: 'Truncate', name: objectName(), partition: partitionSpec() })),
    on('CACHE', () => cache()),
    on('UNCACHE TABLE', () => ({ kind: 'Uncache', ifExists: accept('IF EXISTS'), name: objectName() })),
    on('CLEAR CACHE', () => ({ kind: 'ClearCache' })),
    on('SHOW', () => show()),
    on('REFRESH TABLE', () => ({ kind: 'Refresh', name: objectName() })),
    on('SET TIME ZONE', () => timeZone()),
    otherwise(queryStatement),
  );
});
