// OVER and the WINDOW clause.
import { type Span, SqlError } from '../core/errors.js';
import { repeatedName } from '../core/names.js';
import type { FrameBound, FunctionTerm, NamedWindow, Term, WindowSpecification } from '../logical/syntax.js';
import { expression } from './expressions.js';
import { build, choose, expect, list, mark, maybe, on, otherwise, parenthesized, rule, when } from './grammar.js';
import { identifier, NAME } from './names.js';
import { sortItem } from './queries.js';

const side = () => {
  const token = expect('PRECEDING|FOLLOWING');
  return build(() => token.tokenType.name as 'PRECEDING' | 'FOLLOWING');
};

const frameBound = rule('frameBound', () =>
  choose<FrameBound>(
    on('CURRENT ROW', () => 'CURRENT ROW'),
    on('UNBOUNDED', () => ({ side: side() })),
    otherwise(() => ({ offset: expression(), side: side() })),
  ),
);

const frame = rule('frame', (): WindowSpecification['frame'] => {
  const unit = expect('ROWS|RANGE').image.toLowerCase() as 'rows' | 'range';
  return choose<WindowSpecification['frame']>(
    on('BETWEEN', () => {
      const start = frameBound();
      expect('AND');
      return { unit, start, end: frameBound() };
    }),
    otherwise(() => ({ unit, start: frameBound(), end: 'CURRENT ROW' })),
  );
});

const window = rule('window', () =>
  choose<WindowSpecification | string>(
    [`( ${NAME} )`, () => parenthesized(identifier)],
    [
      '(',
      () =>
        parenthesized(() => ({
          partitionBy: when('PARTITION|DISTRIBUTE|CLUSTER BY', () => list(expression)) ?? [],
          orderBy: when('ORDER|SORT BY', () => list(sortItem)) ?? [],
          frame: maybe('ROWS|RANGE', frame),
        })),
    ],
    otherwise(identifier),
  ),
);

export const windowed = (call: Term, span: () => Span): Term =>
  maybe(`OVER (|${NAME}`, (): Term => {
    expect('OVER');
    return { kind: 'Window', call: call as FunctionTerm, window: window(), span: span() };
  }) ?? call;

const namedWindows = rule('namedWindows', (): NamedWindow[] => {
  const span = mark();
  expect('WINDOW');
  const windows = list(() => {
    const name = identifier();
    expect('AS');
    return { name, window: window() };
  });
  build(() => {
    const twice = repeatedName(windows.map(({ name }) => name));
    if (twice !== undefined)
      throw new SqlError(
        'INVALID_SQL_SYNTAX.REPETITIVE_WINDOW_DEFINITION',
        `The window \`${twice}\` is defined twice.`,
        span(),
      );
  });
  return windows;
});

export const windowClause = () => maybe(`WINDOW ${NAME} AS`, namedWindows);
