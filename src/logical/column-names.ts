import { sameName } from '../core/names.js';
import { isNested, typeSql } from '../core/types.js';
import { LAMBDA_VARIABLE } from '../functions/definition.js';
import { callText, literalText } from './call-names.js';
import { directionSql } from './expression.js';
import type { FrameBound, SubqueryTerm, Term, WindowSpecification } from './syntax.js';

/** Texts that only analysis can tell, such as that of a window with its default frame. */
export type Texts = Map<Term, string>;

export function textOf(root: Term, texts?: Texts): string {
  const text = (term: Term): string => texts?.get(term) ?? writtenText(term, text);
  return text(root);
}

function lambdaText(
  { parameters, body }: Extract<Term, { kind: 'Lambda' }>,
  outerText: (term: Term) => string,
): string {
  const text = (term: Term): string => {
    if (term.kind !== 'Name') return writtenText(term, text);
    const [first, ...fields] = term.parts;
    return parameters.some((name) => sameName(name, first)) ? [LAMBDA_VARIABLE, ...fields].join('.') : outerText(term);
  };
  return `lambdafunction(${[text(body), ...parameters.map(() => LAMBDA_VARIABLE)].join(', ')})`;
}

function writtenText(term: Term, textOf: (term: Term) => string): string {
  switch (term.kind) {
    case 'Literal':
    case 'TypedLiteral':
      return literalText(term);
    case 'Parameter':
      return typeof term.name === 'string' ? `:${term.name}` : '?';
    case 'Name':
      return term.parts.at(-1)!;
    case 'Star':
      return [...term.qualifier, '*'].join('.');
    case 'Function':
      return term.shownAs ? textOf(term.shownAs) : callText(term, textOf);
    case 'Cast':
      if (isNested(term.type)) return textOf(term.term);
      return `${term.orNull ? 'TRY_CAST' : 'CAST'}(${textOf(term.term)} AS ${typeSql(term.type)})`;
    case 'Case': {
      const branches = term.branches.map(([condition, result]) => ` WHEN ${textOf(condition)} THEN ${textOf(result)}`);
      return `CASE${branches.join('')}${term.otherwise ? ` ELSE ${textOf(term.otherwise)}` : ''} END`;
    }
    case 'Struct':
      if (term.isTuple)
        return `named_struct(${term.fields.map((child, i) => `${ownName(child) ?? `col${i + 1}`}, ${textOf(child.kind === 'Alias' ? child.term : child)}`).join(', ')})`;
      return `struct(${term.fields.map(textOf).join(', ')})`;
    case 'Field':
      return `${textOf(term.term)}.${term.name}`;
    case 'Subscript':
      return `${textOf(term.term)}[${textOf(term.index)}]`;
    case 'Lambda':
      return lambdaText(term, textOf);
    case 'Alias':
      return `${textOf(term.term)} AS ${term.name}`;
    case 'MultiAlias':
      return `${textOf(term.term)} AS (${term.names.join(', ')})`;
    case 'Window':
      return `${textOf(term.call)} OVER ${typeof term.window === 'string' ? term.window : windowText(term.window, textOf)}`;
    case 'Subquery':
      return subqueryText(term, [], textOf);
  }
}

export function subqueryText(
  { mode, tested }: SubqueryTerm,
  outerNames: readonly string[],
  textOf: (term: Term) => string,
): string {
  const names = outerNames.join(', ');
  if (mode !== 'in') return `${mode === 'scalar' ? 'scalarsubquery' : 'exists'}(${names})`;
  const fields = tested.map((term, i) => `${ownName(term) ?? `_${i}`}, ${textOf(term)}`);
  return `(${tested.length > 1 ? `named_struct(${fields.join(', ')})` : textOf(tested[0])} IN (listquery(${names})))`;
}

export function windowText(
  { partitionBy, orderBy, frame }: WindowSpecification,
  textOf: (term: Term) => string,
): string {
  const boundText = (bound: FrameBound) =>
    bound === 'CURRENT ROW' ? bound : `${bound.offset ? textOf(bound.offset) : 'UNBOUNDED'} ${bound.side}`;
  const keys = orderBy.map((key) => `${textOf(key.term)} ${directionSql(key)}`);
  const clauses = [
    partitionBy.length > 0 && `PARTITION BY ${partitionBy.map(textOf).join(', ')}`,
    keys.length > 0 && `ORDER BY ${keys.join(', ')}`,
    frame && `${frame.unit.toUpperCase()} BETWEEN ${boundText(frame.start)} AND ${boundText(frame.end)}`,
  ];
  return `(${clauses.filter(Boolean).join(' ')})`;
}

/** The name that a term has of itself, if it has one. */
export function ownName(term: Term): string | undefined {
  if (term.kind === 'Name') return term.parts.at(-1);
  return term.kind === 'Alias' ? term.name : undefined;
}

/** A cast of a column keeps the column's name. */
export function columnNameOf(term: Term, texts?: Texts): string {
  let inner = term;
  while (inner.kind === 'Cast') inner = inner.term;
  return ownName(inner) ?? textOf(term, texts);
}
