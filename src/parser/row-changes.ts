// UPDATE, DELETE and MERGE.

import { type Span, SqlError } from '../core/errors.js';
import type { Assignment, MergeClause, RowChange, StatementOf } from '../logical/statement.js';
import { expression } from './expressions.js';
import {
  accept,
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
  parenthesized,
  repeat,
  rule,
  when,
} from './grammar.js';
import { AT_ALIAS, identifier, objectName } from './names.js';
import { relationPrimary } from './relations.js';
import { refused } from './statement-parts.js';

const target = rule('changedTable', (): RowChange => {
  const name = objectName();
  const atAlias = gate('target alias', () => AT_ALIAS.holds() && !at('SET'));
  const alias = maybe(atAlias, () => {
    accept('AS');
    return identifier();
  });
  return { name, alias };
});

const assignments = rule('assignments', () =>
  list((): Assignment => {
    const column = objectName();
    expect('=');
    return { column, value: expression() };
  }),
);

export const update = rule('update', (): StatementOf<'Update'> => {
  expect('UPDATE');
  const table = target();
  expect('SET');
  return { kind: 'Update', ...table, assignments: assignments(), condition: when('WHERE', () => expression()) };
});

export const deleteFrom = rule('deleteFrom', (): StatementOf<'Delete'> => {
  expect('DELETE FROM');
  return { kind: 'Delete', ...target(), condition: when('WHERE', () => expression()) };
});

type Action = Pick<MergeClause, 'action' | 'assignments'>;

const insertAction = rule('insertAction', (): Action => {
  expect('INSERT');
  return choose<Action>(
    on('*', () => ({ action: 'insert' })),
    otherwise(() => {
      const span = mark();
      const columns = parenthesized(() => list(objectName));
      expect('VALUES');
      const values = parenthesized(() => list(expression));
      return build(() => {
        if (columns.length === values.length)
          return { action: 'insert', assignments: columns.map((column, i) => ({ column, value: values[i] })) };
        const reason = `INSERT names ${columns.length} columns, but has ${values.length} values.`;
        throw new SqlError('_LEGACY_ERROR_TEMP_0006', reason, span());
      });
    }),
  );
});

/** A row without a match in the source has nothing that `SET *` could take. */
const changeAction = rule(
  'changeAction',
  (hasSource: boolean): Action =>
    choose<Action>(
      on('DELETE', () => ({ action: 'delete' })),
      [
        gate('star', () => hasSource && at('UPDATE SET *')),
        () => {
          expect('UPDATE SET *');
          return { action: 'update' };
        },
      ],
      on('UPDATE SET', () => ({ action: 'update', assignments: assignments() })),
    ),
);

const mergeClause = rule('mergeClause', (): MergeClause => {
  expect('WHEN');
  const rows = choose<MergeClause['when']>(
    on('MATCHED', () => 'matched'),
    on('NOT MATCHED BY SOURCE', () => 'notMatchedBySource'),
    on('NOT MATCHED BY TARGET', () => 'notMatched'),
    on('NOT MATCHED', () => 'notMatched'),
  );
  const condition = when('AND', () => expression());
  expect('THEN');
  const action = choose<Action>(
    [gate('insert', () => rows === 'notMatched'), insertAction],
    [gate('change', () => rows !== 'notMatched'), () => changeAction(rows === 'matched')],
  );
  return { when: rows, condition, ...action };
});

const OMITTED_CONDITION_ERRORS = {
  matched: 'NON_LAST_MATCHED_CLAUSE_OMIT_CONDITION',
  notMatched: 'NON_LAST_NOT_MATCHED_BY_TARGET_CLAUSE_OMIT_CONDITION',
  notMatchedBySource: 'NON_LAST_NOT_MATCHED_BY_SOURCE_CLAUSE_OMIT_CONDITION',
} as const;

function assertAllReachable(clauses: readonly MergeClause[], span: Span): void {
  if (clauses.length === 0) throw new SqlError('MERGE_WITHOUT_WHEN', 'MERGE needs a WHEN clause.', span);
  for (const [i, clause] of clauses.entries())
    if (!clause.condition && clauses.slice(i + 1).some((later) => later.when === clause.when))
      throw new SqlError(
        OMITTED_CONDITION_ERRORS[clause.when],
        'Of the WHEN clauses of one kind, only the last can do without a condition.',
        span,
      );
}

export const merge = rule('merge', (): StatementOf<'Merge'> => {
  const span = mark();
  expect('MERGE');
  maybe('WITH', () => choose(refused('WITH SCHEMA EVOLUTION', 'MERGE WITH SCHEMA EVOLUTION')));
  expect('INTO');
  const table = target();
  expect('USING');
  const source = relationPrimary();
  expect('ON');
  const condition = expression();
  const clauses: MergeClause[] = [];
  repeat('WHEN', () => clauses.push(mergeClause()));
  build(() => assertAllReachable(clauses, span()));
  return { kind: 'Merge', ...table, source, on: condition, clauses };
});
