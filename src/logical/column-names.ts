import { typeSql } from '../core/types.js';
import { callText, literalText } from './call-names.js';
import type { Term } from './syntax.js';

export function textOf(term: Term): string {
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
      return callText(term, textOf);
    case 'Cast':
      return `${term.orNull ? 'TRY_CAST' : 'CAST'}(${textOf(term.term)} AS ${typeSql(term.type)})`;
    case 'Case': {
      const branches = term.branches.map(([condition, result]) => ` WHEN ${textOf(condition)} THEN ${textOf(result)}`);
      return `CASE${branches.join('')}${term.otherwise ? ` ELSE ${textOf(term.otherwise)}` : ''} END`;
    }
    case 'Struct':
      return `struct(${term.fields.map(textOf).join(', ')})`;
    case 'Field':
      return `${textOf(term.term)}.${term.name}`;
    case 'Subscript':
      return `${textOf(term.term)}[${textOf(term.index)}]`;
    case 'Lambda':
      return `lambdafunction(${textOf(term.body)}, ${term.parameters.join(', ')})`;
    case 'Alias':
      return `${textOf(term.term)} AS ${term.name}`;
    case 'Subquery':
      return term.mode === 'in'
        ? `(${term.tested.map(textOf).join(', ')} IN (listquery()))`
        : `${term.mode === 'scalar' ? 'scalarsubquery' : 'exists'}()`;
  }
}

/** The name that a term has of itself, if it has one. */
export function ownName(term: Term): string | undefined {
  if (term.kind === 'Name') return term.parts.at(-1);
  return term.kind === 'Alias' ? term.name : undefined;
}

/** A cast of a column keeps the column's name. */
export function columnNameOf(term: Term): string {
  let inner = term;
  while (inner.kind === 'Cast') inner = inner.term;
  return ownName(inner) ?? textOf(term);
}
