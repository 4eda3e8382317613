// How calls and literals read in the name of a column.
import { timeZone } from '../core/time-zone.js';
import { isNumeric, typeSql } from '../core/types.js';
import { formatValue, valueSql } from '../core/value-text.js';
import { findFunction } from '../functions/registry.js';
import type { FunctionTerm, Term } from './syntax.js';

const UNARY_NAMES = new Map([
  ['-', 'negative'],
  ['+', 'positive'],
]);

/** Signs are functions of their own. */
export const functionNameOf = ({ name, args }: FunctionTerm) =>
  args.length === 1 ? (UNARY_NAMES.get(name) ?? name) : name;

export function callText(term: FunctionTerm, textOf: (term: Term) => string): string {
  const args = term.args.map((arg) => (arg.kind === 'Star' && term.name === 'count' ? '1' : textOf(arg)));
  const text =
    findFunction(functionNameOf(term))?.display?.(args, term.name) ??
    `${term.name}(${term.distinct ? 'DISTINCT ' : ''}${args.join(', ')})`;
  return term.filter ? `${text} FILTER (WHERE ${textOf(term.filter)})` : text;
}

export function literalText(term: Extract<Term, { kind: 'Literal' | 'TypedLiteral' }>): string {
  if (term.kind === 'TypedLiteral') return `${typeSql(term.type)} '${term.text}'`;
  const isPlain = term.value !== null && (isNumeric(term.type) || term.type.kind === 'string');
  return (isPlain ? formatValue : valueSql)(term.value, term.type, timeZone('UTC'));
}
