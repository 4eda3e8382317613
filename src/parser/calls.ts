// Function calls, and the functions that have a syntax of their own.
import type { Span } from '../core/errors.js';
import { callTerm, type Term } from '../logical/syntax.js';
import { aliasedExpression, expression, operation } from './expressions.js';
import {
  type Alternative,
  accept,
  at,
  build,
  expect,
  gate,
  list,
  mark,
  maybe,
  on,
  parenthesized,
  rule,
  when,
} from './grammar.js';
import { identifier } from './names.js';
import { dataType } from './types.js';

export const optionalList = <T>(item: () => T): T[] =>
  maybe(
    gate('items', () => !at(')')),
    () => list(item),
  ) ?? [];

function closing<T>(result: T): T {
  expect(')');
  return result;
}

export const call = rule('call', (): Term => {
  const span = mark();
  const name = identifier();
  expect('(');
  const distinct = accept('DISTINCT');
  maybe(
    gate('all', () => at('ALL') && !at(',|)', 2)),
    () => expect('ALL'),
  );
  const args = closing(optionalList(expression));
  const filter = when('FILTER ( WHERE', () => closing(expression()));
  return { kind: 'Function', name: build(() => name.toLowerCase()), args, distinct, filter, span: span() };
});

const substring = rule('substring', (): Term => {
  const span = mark();
  const name = expect('SUBSTRING|SUBSTR').image.toLowerCase();
  const args = parenthesized(() => {
    const first = expression();
    const position = when('FROM|,', () => expression());
    const length = when('FOR|,', () => expression());
    return [first, position, length].filter((term) => term !== undefined);
  });
  return callTerm(name, args, span());
});

export const specialCalls = (span: () => Span): Alternative<Term>[] => [
  [
    'CAST|TRY_CAST (',
    () => {
      const orNull = expect('CAST|TRY_CAST').image.toUpperCase() === 'TRY_CAST';
      expect('(');
      const term = expression();
      expect('AS');
      return { kind: 'Cast', term, type: closing(dataType()), orNull, span: span() };
    },
  ],
  on('STRUCT (', () => ({ kind: 'Struct', fields: closing(optionalList(aliasedExpression)), span: span() })),
  [
    'EXTRACT ( <word> FROM',
    () => {
      expect('EXTRACT (');
      const field = identifier();
      expect('FROM');
      const source = closing(operation(0));
      return build(() => callTerm(field.toLowerCase(), [source], span()));
    },
  ],
  ['SUBSTRING|SUBSTR (', substring],
];
