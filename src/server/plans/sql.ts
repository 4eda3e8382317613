// SQL text with its parameters, and with the DataFrames that PySpark has put in its braces.

import type { Parameters } from '../../analyzer/context.js';
import { resolveConstant } from '../../analyzer/expressions.js';
import { SqlError, toSqlError } from '../../core/errors.js';
import { evaluateConstant } from '../../logical/evaluate.js';
import { literal } from '../../logical/expression.js';
import type { Statement } from '../../logical/statement.js';
import type { CommonTable, Query } from '../../logical/syntax.js';
import { nodesIn } from '../../logical/syntax.js';
import { parseStatement } from '../../parser/parse.js';
import { Terms } from './expressions.js';
import type { Expression, Relation, Relations } from './messages.js';
import { invalidRequest, required } from './messages.js';
import type { Translation } from './translation.js';

export type SqlRequest = Readonly<{ statement: Statement; sql: string; parameters: Parameters }>;

/** The SQL of a relation, and the relations that it names. Undefined for any other relation. */
export function sqlIn(relation: Relation) {
  if (relation.kind === 'sql') return { message: relation.sql, references: [] };
  if (relation.kind !== 'withRelations') return undefined;
  const { root, references } = relation.withRelations;
  return root?.kind === 'sql' ? { message: root.sql, references } : undefined;
}

function parametersIn({ named, positional }: Relations['sql'], { session }: Translation): Parameters {
  const given: [string | number, Expression][] = [...Object.entries(named), ...positional.entries()];
  const constantOf = (name: string | number, expression: Expression) => {
    const term = new Terms().of(expression);
    const isClosed = nodesIn([term]).every(({ kind }) => kind !== 'Name' && kind !== 'Subquery');
    const expr = isClosed ? resolveConstant(term, session.backend.contextWithoutTables()) : undefined;
    if (!expr) throw new SqlError('INVALID_SQL_ARG', `The parameter ${name} is not a constant.`);
    return literal(evaluateConstant(expr), expr.type);
  };
  return new Map(given.map(([name, expression]) => [name, constantOf(name, expression)]));
}

/** What is stored as text cannot hold a DataFrame, so there the name stays unknown. */
function withTables(statement: Statement, tables: readonly CommonTable[]): Statement {
  if (tables.length === 0) return statement;
  const within = (body: Query): Query => ({ kind: 'With', tables, body });
  if (statement.kind === 'Explain') return { ...statement, statement: withTables(statement.statement, tables) };
  if (statement.kind === 'CreateView' && statement.temporary)
    return { ...statement, body: { ...statement.body, query: within(statement.body.query) } };
  if (statement.kind === 'Merge' || statement.kind === 'Update' || statement.kind === 'Delete')
    return { ...statement, common: { ...statement.common, tables: [...tables, ...(statement.common?.tables ?? [])] } };
  return 'query' in statement && statement.query ? { ...statement, query: within(statement.query) } : statement;
}

export async function sqlRequestOf(relation: Relation, translation: Translation): Promise<SqlRequest> {
  const { message, references } = required(sqlIn(relation), 'its SQL');
  const tables: CommonTable[] = [];
  for (const reference of references) {
    if (reference.kind !== 'alias') throw invalidRequest('A DataFrame in SQL text needs a name.');
    tables.push({ name: reference.alias.name, query: await translation.frameOf(reference) });
  }
  const parameters = parametersIn(message, translation);
  const values = Object.fromEntries([...parameters].map(([name, { value }]) => [name, value]));
  try {
    return { statement: withTables(parseStatement(message.text, values), tables), sql: message.text, parameters };
  } catch (error) {
    translation.session.runner.log.noteRefused(message.text, error);
    throw toSqlError(error).locate(message.text);
  }
}
