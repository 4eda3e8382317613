// Expressions, from OR down to primaries.

import { type Span, unsupported } from '../core/errors.js';
import { callTerm, type QualifiedName, type Term } from '../logical/syntax.js';
import { call, specialCalls } from './calls.js';
import {
  accept,
  anyOf,
  at,
  build,
  choose,
  expect,
  gate,
  list,
  mark,
  maybe,
  nextPositionalParameter,
  on,
  otherwise,
  parenthesized,
  peek,
  repeat,
  rule,
  syntaxError,
  when,
} from './grammar.js';
import { literalAlternatives, numberLiteral, stringLiteral } from './literals.js';
import { atPrefix, identifier, identifierList, isKeywordAsName, NAME, objectName, optionalAlias } from './names.js';
import { AT_PREDICATE, predicate } from './predicates.js';
import { AT_SUBQUERY, isSubqueryAt, subquery } from './queries.js';
import { Word } from './tokens.js';
import { dataType } from './types.js';
import { windowed } from './windows.js';

function chain(keyword: string, operand: () => Term): Term {
  const span = mark();
  const operands = list(operand, keyword);
  return operands.length === 1 ? operands[0] : callTerm(keyword.toLowerCase(), operands, span());
}

/** Lists of values and arguments are mostly these, and looking for each level of operators takes most of their time. */
const isAtLoneOperand = () => (peek().tokenType === Word || at('<number>|<string>')) && at(',|)', 2);

export const expression = rule('expression', (): Term => {
  if (isAtLoneOperand()) return primary();
  return chain('OR', () => chain('AND', negation));
});

export const aliasedExpression = rule('aliasedExpression', (): Term => {
  const term = expression();
  const names = maybe(AT_MULTI_ALIAS, () => {
    accept('AS');
    return identifierList();
  });
  const name = optionalAlias();
  if (names) return { kind: 'MultiAlias', term, names, span: term.span };
  return name === undefined ? term : { kind: 'Alias', term, name, span: term.span };
});

const AT_MULTI_ALIAS = gate('aliases', () => (at('AS (') && at(`${NAME} ,|)`, 3)) || (at('(') && at(`${NAME} ,|)`, 2)));

const star = rule('star', (qualifier: QualifiedName, span: () => Span): Term => {
  expect('*');
  const except = maybe(
    gate('except', () => at('EXCEPT (') && !isSubqueryAt(2)),
    () => {
      expect('EXCEPT');
      return parenthesized(() => list(() => objectName().parts));
    },
  );
  return build(() => ({ kind: 'Star', qualifier, except, span: span() }));
});

const negation = rule('negation', (): Term => {
  const span = mark();
  return choose<Term>(
    [
      atPrefix('NOT|!'),
      () => {
        expect('NOT|!');
        return callTerm('not', [negation()], span());
      },
    ],
    otherwise(() => {
      const value = operation(0);
      return maybe(AT_PREDICATE, () => predicate(value, span)) ?? value;
    }),
  );
});

/** Binary operators, loosest first. */
const LEVELS = [
  ['=', '==', '<=>', '<>', '!=', '<', '<=', '>', '>=', '!>', '!<'],
  ['|'],
  ['^'],
  ['&'],
  ['<<', '>>', '>>>'],
  ['+', '-', '||'],
  ['*', '/', '%', 'div'],
];
const PRECEDENCE = new Map(LEVELS.flatMap((symbols, level) => symbols.map((symbol) => [symbol, level])));
const FUNCTION_NAMES = new Map([
  ['!>', '<='],
  ['!<', '>='],
  ['||', 'concat'],
]);
const operatorToken = anyOf(
  [...PRECEDENCE.keys()].filter((symbol) => !symbol.startsWith('>>')).map((symbol) => symbol.toUpperCase()),
);

const atShift = (length: number) =>
  at(length === 3 ? '> > >' : '> >') && peek(length).startOffset === peek().startOffset + length - 1;
const nextOperator = () => (atShift(3) ? '>>>' : atShift(2) ? '>>' : peek().tokenType.name.toLowerCase());

const operator = rule('operator', (): string => {
  const symbol = build(nextOperator);
  choose<unknown>(
    [gate('>>>', () => symbol === '>>>'), () => expect('> > >')],
    [gate('>>', () => symbol === '>>'), () => expect('> >')],
    otherwise(operatorToken),
  );
  return symbol;
});

/** An operand with all following operators of at least this precedence. */
export const operation = rule('operation', (minLevel: number): Term => {
  const span = mark();
  let left = unary();
  repeat(
    gate('operator', () => (PRECEDENCE.get(nextOperator()) ?? -1) >= minLevel),
    () => {
      const symbol = operator();
      left = callTerm(FUNCTION_NAMES.get(symbol) ?? symbol, [left, operation(PRECEDENCE.get(symbol)! + 1)], span());
    },
  );
  return left;
});

const unary = rule('unary', (): Term => {
  const span = mark();
  return choose<Term>(
    [gate('sign', () => at('+|-|~') && !at('- <number>')), () => callTerm(expect('+|-|~').image, [unary()], span())],
    otherwise(() => {
      let term = primary();
      repeat('.|[|::', () => {
        term = choose<Term>(
          [
            '. *',
            () => {
              expect('.');
              return star(
                build(() => qualifierOf(term)),
                span,
              );
            },
          ],
          on('.', () => {
            const name = identifier();
            return term.kind === 'Name'
              ? { ...term, parts: [...term.parts, name], span: span() }
              : { kind: 'Field', term, name, span: span() };
          }),
          on('[', () => {
            const index = expression();
            expect(']');
            return { kind: 'Subscript', term, index, span: span() };
          }),
          on('::', () => ({ kind: 'Cast', term, type: dataType(), orNull: false, span: span() })),
        );
      });
      when(`: ${NAME}|[`, () =>
        build(() => {
          throw unsupported('A path into a VARIANT, for which there is get_json_object,', span());
        }),
      );
      when('COLLATE', () =>
        build(() => {
          throw unsupported('COLLATE', span());
        }),
      );
      return term;
    }),
  );
});

function qualifierOf(term: Term): QualifiedName {
  if (term.kind !== 'Name') throw syntaxError(peek());
  return term.parts;
}

const caseExpression = rule('caseExpression', (): Term => {
  const span = mark();
  expect('CASE');
  const subject = maybe(
    gate('subject', () => !at('WHEN')),
    expression,
  );
  const branches: [Term, Term][] = [];
  const branch = () => {
    expect('WHEN');
    const test = expression();
    expect('THEN');
    branches.push([subject ? callTerm('=', [subject, test], test.span) : test, expression()]);
  };
  branch();
  repeat('WHEN', branch);
  const fallback = when('ELSE', () => expression());
  expect('END');
  return { kind: 'Case', branches, otherwise: fallback, operand: subject, span: span() };
});

const AT_LAMBDA = gate('lambda', () => {
  if (!at('(')) return at(`${NAME} ->`);
  let distance = 2;
  while (at(`${NAME} ,`, distance)) distance += 2;
  return at(`${NAME} ) ->`, distance);
});

/** Most primaries are plain names, calls and literals, and setting up all the alternatives for each would double the time. */
const isAtPlainName = () => peek().tokenType === Word && !at('(|->|<string>', 2);

const isAtPlainCall = () => peek().tokenType === Word && at('(', 2);

const primary = rule('primary', (): Term => {
  const span = mark();
  if (isAtPlainName()) return { kind: 'Name', parts: [identifier()], span: span() };
  if (isAtPlainCall()) return windowed(call(), span);
  if (at('<number>')) return numberLiteral(expect('<number>').image, span());
  if (at('<string>')) return stringLiteral(span);
  return choose<Term>(
    ...literalAlternatives(span),
    [atPrefix('CASE'), caseExpression],
    [
      gate('exists', () => at('EXISTS') && isSubqueryAt(2)),
      () => {
        expect('EXISTS');
        return { kind: 'Subquery', mode: 'exists', query: subquery(), tested: [], span: span() };
      },
    ],
    [
      AT_LAMBDA,
      () => {
        const parameters = choose(
          ['(', identifierList],
          otherwise(() => [identifier()]),
        );
        expect('->');
        return { kind: 'Lambda', parameters, body: expression(), span: span() };
      },
    ],
    [AT_SUBQUERY, () => ({ kind: 'Subquery', mode: 'scalar', query: subquery(), tested: [], span: span() })],
    [
      '(',
      () => {
        const fields = parenthesized(() => list(aliasedExpression));
        return fields.length === 1 && fields[0].kind !== 'Alias'
          ? fields[0]
          : { kind: 'Struct', fields, isTuple: true, span: span() };
      },
    ],
    ['*', () => star([], span)],
    on('?', () => ({ kind: 'Parameter', name: nextPositionalParameter(), span: span() })),
    on('<$number>', ({ image }) => ({ kind: 'Parameter', name: Number(image.slice(1)) - 1, span: span() })),
    on(':', () => ({ kind: 'Parameter', name: identifier(), span: span() })),
    ...specialCalls(span),
    [`${NAME} (`, () => windowed(call(), span)],
    [
      gate('name', () => !at('FROM|SELECT|WHERE') || isKeywordAsName()),
      () => ({ kind: 'Name', parts: [identifier()], span: span() }),
    ],
  );
});
