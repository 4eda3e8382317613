// Phrases that several statements share.
import { hasLimits, type TableColumn, withoutLimits } from '../core/declared-types.js';
import { unsupported } from '../core/errors.js';
import type { PartitionSpec, QueryText } from '../logical/statement.js';
import { expression, operation } from './expressions.js';
import {
  type Alternative,
  accept,
  at,
  build,
  choose,
  gate,
  list,
  mark,
  on,
  otherwise,
  parenthesized,
  repeat,
  rule,
  sourceOf,
  when,
} from './grammar.js';
import { identifier, stringValue } from './names.js';
import { QUERY_START, query } from './queries.js';
import { spanOfToken } from './tokens.js';
import { declaredType } from './types.js';

export const DATABASE = 'DATABASE|SCHEMA|NAMESPACE';

/** An alternative for a clause of Spark's that Hearth lacks. */
export const refused = (phrase: string, feature: string): Alternative<never> =>
  on(phrase, (last) =>
    build(() => {
      throw unsupported(feature, spanOfToken(last));
    }),
  );

export const queryText = rule('queryText', (): QueryText => {
  const span = mark();
  return { query: query(), sql: sourceOf(span()) };
});

export const AT_BODY = gate('body', () => at(`AS|(|${QUERY_START}`));

export const body = rule('body', (): QueryText => {
  accept('AS');
  return queryText();
});

export const partitionValues = rule(
  'partitionValues',
  (): PartitionSpec => parenthesized(() => list(() => ({ name: identifier(), value: when('=', () => operation(1)) }))),
);

export const partitionSpec = (): PartitionSpec => when('PARTITION', () => partitionValues()) ?? [];

export const expressionText = rule('expressionText', (): string => {
  const span = mark();
  expression();
  return sourceOf(span());
});

export const tableColumn = rule('tableColumn', (): TableColumn => {
  const name = identifier();
  const type = declaredType();
  let clauses: Partial<TableColumn> = {};
  repeat('NOT|DEFAULT|COMMENT|GENERATED|PRIMARY|UNIQUE|REFERENCES|CHECK|CONSTRAINT|FIRST|AFTER', () => {
    const clause = choose<Partial<TableColumn>>(
      on('NOT NULL', () => ({ nullable: false })),
      on('DEFAULT', () => ({ default: expressionText() })),
      on('COMMENT', () => ({ comment: stringValue() })),
      refused('GENERATED', 'A generated column'),
      refused('PRIMARY|UNIQUE|REFERENCES|CHECK|CONSTRAINT', 'A constraint'),
      refused('FIRST|AFTER', 'Placing a column with FIRST or AFTER'),
    );
    clauses = { ...clauses, ...clause };
  });
  return build(() => ({
    name,
    type: withoutLimits(type),
    nullable: true,
    declared: hasLimits(type) ? type : undefined,
    ...clauses,
  }));
});

export const tableColumns = rule('tableColumns', () =>
  list(() =>
    choose(
      refused('PRIMARY|FOREIGN KEY', 'A constraint'),
      refused('CHECK|UNIQUE (', 'A constraint'),
      otherwise(tableColumn),
    ),
  ),
);
