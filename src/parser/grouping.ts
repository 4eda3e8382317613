// GROUP BY, with its ROLLUP, CUBE and GROUPING SETS spelled out as lists of sets.
import { SqlError } from '../core/errors.js';
import type { SelectQuery, Term } from '../logical/syntax.js';
import { optionalList } from './calls.js';
import { expression } from './expressions.js';
import { at, build, choose, gate, list, maybe, on, otherwise, parenthesized, rule, when } from './grammar.js';
import { afterParentheses, isSubqueryAt } from './queries.js';

type Sets = readonly (readonly Term[])[];
/** `terms` are in the order in which they were written, which `grouping_id` follows. */
type Element = Readonly<{ terms: readonly Term[]; sets: Sets }>;
type GroupBy = Pick<SelectQuery, 'groupBy' | 'groupingSets'>;

const MAX_SETS = 65_536;

function product(factors: readonly Sets[]): Sets {
  if (factors.reduce((count, sets) => count * sets.length, 1) > MAX_SETS)
    throw new SqlError('LIMIT_EXCEEDED.GROUPING_SETS', `GROUP BY can have at most ${MAX_SETS} grouping sets.`);
  return factors.reduce((left, right) => left.flatMap((a) => right.map((b) => [...a, ...b])), [[]]);
}

function combinations(keyword: string, parts: Sets): Element {
  if (parts.some((part) => part.length === 0))
    throw new SqlError('_LEGACY_ERROR_TEMP_0035', `${keyword} cannot hold an empty set.`);
  const sets =
    keyword === 'CUBE'
      ? product(parts.map((part) => [part, []]))
      : [...parts.map((_, i) => parts.slice(0, parts.length - i).flat()), []];
  return { terms: parts.flat(), sets };
}

const AT_LIST = gate('list', () => at('(') && !isSubqueryAt(1) && at(',|)', afterParentheses(1)));

const groupingSet = rule('groupingSet', () =>
  choose<Term[]>(
    [AT_LIST, () => parenthesized(() => optionalList(expression))],
    otherwise(() => [expression()]),
  ),
);

const AT_SETS = gate('sets', () => at('ROLLUP|CUBE (') || at('GROUPING SETS'));

const single = (terms: readonly Term[]): Element => ({ terms, sets: [terms] });

const analytics = rule(
  'analytics',
  (): Element =>
    choose<Element>(
      on('ROLLUP|CUBE', (keyword) => {
        const parts = parenthesized(() => list(groupingSet));
        return build(() => combinations(keyword.tokenType.name, parts));
      }),
      on('GROUPING SETS', () => {
        const elements = parenthesized(() =>
          list(() =>
            choose(
              [AT_SETS, analytics],
              otherwise(() => single(groupingSet())),
            ),
          ),
        );
        return build(() => ({
          terms: elements.flatMap(({ terms }) => terms),
          sets: elements.flatMap(({ sets }) => sets),
        }));
      }),
    ),
);

/** What follows GROUP BY. `item` reads a plain grouping expression. */
export function grouping(item: () => Term): GroupBy {
  const items = list(() => choose<Element | Term>([AT_SETS, analytics], otherwise(item)));
  const keyword = when('WITH ROLLUP|CUBE', ({ image }) => image.toUpperCase());
  const trailing = maybe('GROUPING SETS', analytics);
  return build(() => {
    const elements = items.map((element) => ('kind' in element ? single([element]) : element));
    const terms = elements.flatMap((element) => element.terms);
    if (keyword)
      return {
        groupBy: terms,
        groupingSets: combinations(
          keyword,
          terms.map((term) => [term]),
        ).sets,
      };
    if (trailing) return { groupBy: terms, groupingSets: trailing.sets };
    return {
      groupBy: terms,
      groupingSets: items.every((element) => 'kind' in element) ? undefined : product(elements.map(({ sets }) => sets)),
    };
  });
}
