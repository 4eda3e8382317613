// CREATE FUNCTION.

import { SqlError } from '../core/errors.js';
import type { Statement } from '../logical/statement.js';
import {
  accept,
  at,
  build,
  choose,
  expect,
  gate,
  maybe,
  on,
  otherwise,
  parenthesized,
  peek,
  repeat,
  rule,
  when,
} from './grammar.js';
import { objectName, stringValue } from './names.js';
import { QUERY_START } from './queries.js';
import { expressionText, queryText, refused, tableColumns } from './statement-parts.js';
import { spanOfToken } from './tokens.js';
import { dataType } from './types.js';

export const createFunction = rule('createFunction', (replace: boolean, temporary: boolean): Statement => {
  const ifNotExists = accept('IF NOT EXISTS');
  const name = objectName();
  const parameters = choose(
    refused('AS', 'A function from a Java class'),
    otherwise(() =>
      parenthesized(() =>
        maybe(
          gate('parameters', () => !at(')')),
          tableColumns,
        ),
      ),
    ),
  );
  const columns = when('RETURNS TABLE', () => maybe('(', () => parenthesized(tableColumns)) ?? []);
  const returns = maybe(
    gate('returns', () => !columns && at('RETURNS')),
    () => {
      expect('RETURNS');
      return dataType();
    },
  );
  let comment: string | undefined;
  repeat('COMMENT|LANGUAGE|DETERMINISTIC|NOT|CONTAINS|READS', () =>
    choose<unknown>(
      on('COMMENT', () => (comment = stringValue())),
      ...['LANGUAGE SQL', 'DETERMINISTIC', 'NOT DETERMINISTIC', 'CONTAINS SQL', 'READS SQL DATA'].map((phrase) =>
        on(phrase, () => {}),
      ),
      refused('LANGUAGE', 'A function in another language than SQL'),
    ),
  );
  expect('RETURN');
  build(() => {
    if (columns && !at(`(|${QUERY_START}`))
      throw new SqlError(
        'USER_DEFINED_FUNCTIONS.SQL_TABLE_UDF_BODY_MUST_BE_A_QUERY',
        'The body of a table function is a query.',
        spanOfToken(peek()),
      );
  });
  const body = choose(
    [gate('table', () => columns !== undefined), () => queryText().sql],
    refused(QUERY_START, 'A query in the body of a function that does not return a TABLE'),
    otherwise(expressionText),
  );
  return {
    kind: 'CreateFunction',
    name,
    replace,
    temporary,
    ifNotExists,
    routine: { parameters: parameters ?? [], returns, tableColumns: columns, body, comment },
  };
});
