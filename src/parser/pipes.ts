// The operators that follow |>.
import { SqlError } from '../core/errors.js';
import type { Query, Term } from '../logical/syntax.js';
import { aliasedExpression, expression } from './expressions.js';
import {
  at,
  build,
  choose,
  expect,
  gate,
  list,
  mark,
  maybe,
  on,
  otherwise,
  peek,
  rule,
  syntaxError,
  when,
} from './grammar.js';
import { grouping } from './grouping.js';
import { identifier } from './names.js';
import { pivot, unpivot } from './pivots.js';
import { organized, queryPrimary, selectClause, setOperator } from './queries.js';
import { JOIN_START, joined, sampled } from './relations.js';
import { windowClause } from './windows.js';

const SET_OPERATORS = 'UNION|EXCEPT|MINUS|INTERSECT';

function assignment(): Term {
  const span = mark();
  const name = identifier();
  expect('=');
  return { kind: 'Alias', name, term: expression(), span: span() };
}

function aggregation(from: Query): Query {
  const hasItems = gate('aggregates', () => !at('GROUP BY') && !at('|>') && !at(')|<end>'));
  const items = maybe(hasItems, () => list(aliasedExpression)) ?? [];
  const groups = when('GROUP BY', () => grouping(aliasedExpression));
  return build(() => {
    if (items.length === 0 && !groups) throw syntaxError(peek(), ' AGGREGATE needs aggregates or a GROUP BY.');
    return { kind: 'Select', from, items, groupBy: [], ...groups, pipe: 'AGGREGATE' };
  });
}

function refuse(phrase: string, error: () => SqlError): void {
  build(() => {
    if (at(phrase)) throw error();
  });
}

function alone(reshaped: Query, other: string): Query {
  refuse(other, () => new SqlError('NOT_ALLOWED_IN_FROM.UNPIVOT_WITH_PIVOT', 'Put |> between PIVOT and UNPIVOT.'));
  return reshaped;
}

export const pipeOperator = rule('pipeOperator', (from: Query): Query => {
  expect('|>');
  const span = mark();
  return choose<Query>(
    ['SELECT', () => ({ kind: 'Select', from, ...selectClause(), windows: windowClause(), pipe: 'SELECT' })],
    on('EXTEND', () => ({ kind: 'Extend', from, items: list(aliasedExpression) })),
    on('SET', () => ({ kind: 'Assign', from, items: list(assignment) })),
    on('DROP', () => ({ kind: 'Drop', from, names: list(identifier), span: span() })),
    on('AS', () => ({ kind: 'Aliased', from, name: identifier() })),
    on('AGGREGATE', () => aggregation(from)),
    on('WHERE', () => {
      const condition = expression();
      refuse(
        'WINDOW',
        () => new SqlError('NOT_ALLOWED_IN_PIPE_OPERATOR_WHERE.WINDOW_CLAUSE', '|> WHERE takes no WINDOW clause.'),
      );
      return { kind: 'Filter', from, condition };
    }),
    ['PIVOT', () => alone(pivot(from), 'UNPIVOT')],
    ['UNPIVOT', () => alone(unpivot(from), 'PIVOT')],
    ['TABLESAMPLE', () => sampled(from)],
    [JOIN_START, () => joined(from)],
    [
      SET_OPERATORS,
      () => ({ kind: 'SetOperation', ...setOperator(SET_OPERATORS), operands: [from, queryPrimary()], span: span() }),
    ],
    otherwise(() => {
      const result = organized(from, true);
      return build(() => {
        if (result === from) throw syntaxError(peek());
        return result;
      });
    }),
  );
});
