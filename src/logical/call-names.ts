// How calls and literals read in the name of a column.

import { parseDate, parseLocalTimestamp } from '../core/datetime-text.js';
import { decimalText } from '../core/decimal.js';
import { UTC } from '../core/time-zone.js';
import { type DataType, isNumeric, typeSql } from '../core/types.js';
import { formatValue, valueSql } from '../core/value-text.js';
import { findFunction } from '../functions/registry.js';
import { directionSql } from './expression.js';
import { positionalArguments } from './named-arguments.js';
import type { FunctionTerm, Term } from './syntax.js';

const UNARY_NAMES = new Map([
  ['-', 'negative'],
  ['+', 'positive'],
]);

/** A `+` or `-` with one operand is another function than with two. */
export const functionNameOf = ({ name, args }: FunctionTerm) =>
  args.length === 1 ? (UNARY_NAMES.get(name) ?? name) : name;

function withinGroupText({ name, withinGroup }: FunctionTerm, textOf: (term: Term) => string): string {
  if (!withinGroup) return '';
  const keys = withinGroup.map(({ term, ...direction }) => {
    if (name === 'listagg' || name === 'string_agg') return `${textOf(term)} ${directionSql(direction)}`;
    // Spark's name for `mode` has the direction reversed.
    return direction.ascending === (name === 'mode') ? `${textOf(term)} DESC` : textOf(term);
  });
  return ` WITHIN GROUP (ORDER BY ${keys.join(', ')})`;
}

export function callText(term: FunctionTerm, textOf: (term: Term) => string): string {
  const definition = findFunction(functionNameOf(term));
  const args = (definition?.parameterNames ? positionalArguments(term, definition) : term.args).map((arg) =>
    arg.kind === 'Star' && term.name === 'count' && !term.distinct && !arg.except ? '1' : textOf(arg),
  );
  // With these clauses Spark forgets which alias was written.
  const name = definition?.kind === 'aggregate' && (term.withinGroup || term.ignoreNulls) ? definition.name : term.name;
  if (term.distinct) args[0] = `DISTINCT ${args[0]}`;
  const call = definition?.display?.(args, name) ?? `${term.name}(${args.join(', ')})`;
  const text = call + withinGroupText(term, textOf);
  return term.filter ? `${text} FILTER (WHERE ${textOf(term.filter)})` : text;
}

function typedLiteralText(text: string, type: DataType): string {
  const value = type.kind === 'date' ? parseDate(text) : parseLocalTimestamp(text);
  return value === undefined ? text : formatValue(value, type, UTC);
}

export function literalText(term: Extract<Term, { kind: 'Literal' | 'TypedLiteral' }>): string {
  if (term.kind === 'TypedLiteral') return `${typeSql(term.type)} '${typedLiteralText(term.text, term.type)}'`;
  if (term.type.kind === 'decimal' && term.value) return decimalText(term.value as bigint, term.type.scale);
  const isPlain = term.value !== null && (isNumeric(term.type) || term.type.kind === 'string');
  return (isPlain ? formatValue : valueSql)(term.value, term.type, UTC);
}
