// Resolved expressions as SQL that analyzes back to them.

import { formatDecimal } from '../core/decimal.js';
import { UTC } from '../core/time-zone.js';
import { foldUp } from '../core/tree.js';
import {
  type ArrayType,
  type DataType,
  isExactNumeric,
  isFloating,
  quoteIdentifier,
  type StructType,
  typeSql,
} from '../core/types.js';
import { formatValue, quoteString, valueSql } from '../core/value-text.js';
import type { MapValue, Value } from '../core/values.js';
import { writtenName } from '../functions/registry.js';
import type { Call, Column, Expr, Literal, Subquery } from './expression.js';

export type Naming = Readonly<{
  hasPlainNumbers?: boolean;
  column(column: Column): string;
  /** The subquery's text without parentheses, given its arguments. */
  subquery(subquery: Subquery, args: readonly string[]): string;
  outer?(index: number): string;
}>;

/** Lower-case words that are safe without quotes wherever a name stands. */
const RESERVED =
  /^(all|and|anti|array|as|between|by|case|cast|cross|current_\w+|distinct|else|end|except|exists|false|from|full|group|having|in|inner|intersect|interval|is|join|lateral|left|like|limit|minus|natural|not|null|offset|on|or|order|right|select|semi|session_user|table|then|true|union|user|using|values|when|where|window|with)$/i;

export const identifierSql = (name: string) =>
  /^[a-z_]\w*$/i.test(name) && !RESERVED.test(name) ? name : quoteIdentifier(name);

function literalSql(value: Value, type: DataType): string {
  const typed = (sql: string) => `CAST(${sql} AS ${typeSql(type)})`;
  if (value === null) return type.kind === 'void' ? 'NULL' : typed('NULL');
  if (isFloating(type) && !Number.isFinite(value)) return typed(quoteString(String(value)));
  switch (type.kind) {
    case 'decimal':
      return typed(`${formatDecimal(value as bigint, type.scale)}${type.scale === 0 ? 'BD' : ''}`);
    case 'timestamp':
      return `TIMESTAMP '${formatValue(value, type, UTC)}Z'`;
    case 'array':
      return typed(`array(${(value as Value[]).map((element) => literalSql(element, type.element)).join(', ')})`);
    case 'map':
      return typed(
        `map(${(value as MapValue).map(([k, v]) => `${literalSql(k, type.key)}, ${literalSql(v, type.value)}`).join(', ')})`,
      );
    case 'struct':
      return typed(
        `struct(${(value as Value[]).map((child, i) => literalSql(child, type.fields[i].type)).join(', ')})`,
      );
    default:
      return valueSql(value, type, UTC);
  }
}

const fieldName = (type: DataType, index: Expr) =>
  identifierSql((type as StructType).fields[(index as Literal).value as number].name);

function callSql({ name, type, inputs }: Call, args: readonly string[]): string {
  switch (name) {
    case 'cast':
    case 'try_cast':
      return `${name.toUpperCase()}(${args[0]} AS ${typeSql(type)})`;
    case 'not':
      return `(NOT ${args[0]})`;
    case 'isnull':
      return `(${args[0]} IS NULL)`;
    case 'isnotnull':
      return `(${args[0]} IS NOT NULL)`;
    case 'in':
      return `(${args[0]} IN (${args.slice(1).join(', ')}))`;
    case 'like':
      return `(${args[0]} LIKE ${args[1]}${args[2] ? ` ESCAPE ${args[2]}` : ''})`;
    case 'case':
      return `CASE ${args.map((arg, i) => `${i === args.length - 1 ? 'ELSE' : i % 2 === 0 ? 'WHEN' : 'THEN'} ${arg}`).join(' ')} END`;
    case '$field':
      return `${args[0]}.${fieldName(inputs[0].type, inputs[1])}`;
    case '$fields':
      return `${args[0]}.${fieldName((inputs[0].type as ArrayType).element, inputs[1])}`;
    case '$mean':
      return args[0].replace(/^sum/, 'avg');
    case '$item':
      return `${args[0]}[${args[1]}]`;
    default: {
      const isOperator = name === 'and' || name === 'or' || name === 'div' || /^[^\w$]/.test(name);
      if (isOperator) return args.length === 1 ? `(${name}${args[0]})` : `(${args.join(` ${name.toUpperCase()} `)})`;
      return `${identifierSql(writtenName(name))}(${args.join(', ')})`;
    }
  }
}

function nodeSql(expr: Expr, args: string[], naming: Naming): string {
  switch (expr.kind) {
    case 'Literal':
      return naming.hasPlainNumbers && expr.value !== null && isExactNumeric(expr.type)
        ? formatValue(expr.value, expr.type, UTC)
        : literalSql(expr.value, expr.type);
    case 'Column':
      return naming.column(expr);
    case 'Call':
      return callSql(expr, args);
    case 'Aggregate': {
      const condition = expr.filtered ? ` FILTER (WHERE ${args.pop()})` : '';
      return `${identifierSql(expr.name)}(${expr.distinct ? 'DISTINCT ' : ''}${args.join(', ')})${condition}`;
    }
    case 'Subquery': {
      const query = `(${naming.subquery(expr, args.slice(expr.testedCount))})`;
      return expr.mode === 'in'
        ? `((${args.slice(0, expr.testedCount).join(', ')}) IN ${query})`
        : expr.mode === 'exists'
          ? `EXISTS ${query}`
          : query;
    }
    case 'Outer':
      return naming.outer?.(expr.index) ?? 'an outer column';
    case 'Lambda':
      return `(${expr.slots.map((slot) => `x_${slot}`).join(', ')}) -> ${args[0]}`;
    case 'Variable':
      return `x_${expr.slot}`;
    default:
      return `${(expr as Expr).kind.toLowerCase()}(${args.join(', ')})`;
  }
}

/** An operand keeps its parentheses, so that it can stand anywhere. */
export const operandSql = (root: Expr, naming: Naming): string =>
  foldUp<Expr, string>(root, (expr, args) => nodeSql(expr, args, naming));

export function expressionSql(root: Expr, naming: Naming): string {
  const sql = operandSql(root, naming);
  const isWrapped = root.kind === 'Call' && root.name !== 'or' && !root.name.startsWith('$') && sql.startsWith('(');
  return isWrapped ? sql.slice(1, -1) : sql;
}

/** For messages: columns by their names alone, and exact numbers without their types. */
export const readableSql = (expr: Expr) =>
  expressionSql(expr, { column: ({ name }) => identifierSql(name), subquery: () => '...', hasPlainNumbers: true });
