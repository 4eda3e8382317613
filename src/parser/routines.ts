// CREATE FUNCTION.
import type { Statement } from '../logical/statement.js';
import {
  accept,
  at,
  choose,
  expect,
  gate,
  maybe,
  on,
  otherwise,
  parenthesized,
  repeat,
  rule,
  when,
} from './grammar.js';
import { objectName, stringValue } from './names.js';
import { QUERY_START } from './queries.js';
import { expressionText, refused, tableColumns } from './statement-parts.js';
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
  const returns = when('RETURNS', () => choose(refused('TABLE', 'A table function'), otherwise(dataType)));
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
  const body = choose(refused(QUERY_START, 'A query in the body of a function'), otherwise(expressionText));
  return {
    kind: 'CreateFunction',
    name,
    replace,
    temporary,
    ifNotExists,
    routine: { parameters: parameters ?? [], returns, body, comment },
  };
});
