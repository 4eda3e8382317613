// What may follow a value to test it: IS, BETWEEN, IN and the LIKE family.
import type { Span } from '../core/errors.js';
import { BOOLEAN, STRING } from '../core/types.js';
import { callTerm, type Term } from '../logical/syntax.js';
import { expression, operation } from './expressions.js';
import { accept, at, build, choose, expect, gate, list, on, otherwise, parenthesized, rule, when } from './grammar.js';
import { literalTerm } from './literals.js';
import { stringValue } from './names.js';
import { AT_SUBQUERY, subquery } from './queries.js';

const PREDICATE_WORDS = 'BETWEEN|IN|LIKE|ILIKE|RLIKE|REGEXP';
export const AT_PREDICATE = gate('predicate', () => at('IS') || at(PREDICATE_WORDS) || at(`NOT|! ${PREDICATE_WORDS}`));

const QUANTIFIED_LIKE = 'LIKE|ILIKE ANY|SOME|ALL (';
const AT_QUANTIFIED_LIKE = gate('quantified', () => at(QUANTIFIED_LIKE, at('NOT|!') ? 2 : 1));

/** `a NOT LIKE ANY (x, y)` is `a NOT LIKE x OR a NOT LIKE y`. */
const quantifiedLike = rule('quantifiedLike', (value: Term, span: () => Span): Term => {
  const isNegated = accept('NOT|!');
  const like = expect('LIKE|ILIKE');
  const quantifier = expect('ANY|SOME|ALL');
  const patterns = parenthesized(() => list(expression));
  return build(() => {
    const tests = patterns
      .map((pattern) => callTerm(like.tokenType.name, [value, pattern], span()))
      .map((test) => (isNegated ? callTerm('not', [test], span()) : test));
    const isAll = quantifier.tokenType.name === 'ALL';
    const name = `${isNegated ? 'not' : ''}like${isAll ? 'all' : 'any'}`;
    const shownAs = callTerm(name, [like.tokenType.name === 'ILIKE' ? callTerm('lower', [value]) : value]);
    const combined =
      tests.length === 1 ? tests[0] : { ...callTerm(isAll ? 'and' : 'or', tests, span()), operand: value };
    return patterns.every((pattern) => pattern.kind === 'Literal' && pattern.type.kind === 'string')
      ? { ...combined, shownAs }
      : combined;
  });
});

export const predicate = rule('predicate', (value: Term, spanSoFar: () => Span): Term => {
  const spanOf = () => build(spanSoFar);
  const apply = (name: string, ...args: Term[]) => build(() => callTerm(name, [value, ...args], spanOf()));
  const negated = (isNegated: boolean, term: Term) => (isNegated ? callTerm('not', [term], spanOf()) : term);
  return choose<Term>(
    on('IS', () => {
      const isNegated = accept('NOT|!');
      return choose<Term>(
        on('NULL|UNKNOWN', () => apply(isNegated ? 'isnotnull' : 'isnull')),
        on('TRUE', () => negated(isNegated, apply('<=>', literalTerm(true, BOOLEAN)))),
        on('FALSE', () => negated(isNegated, apply('<=>', literalTerm(false, BOOLEAN)))),
        on('DISTINCT FROM', () => negated(!isNegated, apply('<=>', operation(0)))),
      );
    }),
    otherwise(() =>
      choose<Term>(
        [AT_QUANTIFIED_LIKE, () => quantifiedLike(value, spanOf)],
        otherwise(() =>
          negated(
            accept('NOT|!'),
            choose<Term>(
              on('RLIKE|REGEXP', () => apply('RLIKE', operation(0))),
              on('BETWEEN', () => {
                const low = operation(0);
                expect('AND');
                return apply('between', low, operation(0));
              }),
              on('IN', () =>
                choose<Term>(
                  [
                    AT_SUBQUERY,
                    () => {
                      const query = subquery();
                      return build(() => ({
                        kind: 'Subquery',
                        mode: 'in',
                        query,
                        tested: value.kind === 'Struct' ? value.fields : [value],
                        span: spanOf(),
                      }));
                    },
                  ],
                  otherwise(() => {
                    const values = parenthesized(() => list(expression));
                    return build(() => callTerm('in', [value, ...values], spanOf()));
                  }),
                ),
              ),
              on('LIKE|ILIKE', ({ image }) => {
                const pattern = operation(0);
                const escapeCharacter = when('ESCAPE', () => literalTerm(stringValue(), STRING));
                return apply(image.toUpperCase(), pattern, ...(escapeCharacter ? [escapeCharacter] : []));
              }),
            ),
          ),
        ),
      ),
    ),
  );
});
