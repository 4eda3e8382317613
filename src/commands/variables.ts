// Session variables and EXECUTE IMMEDIATE. A query sees a variable as a literal, so the cache needs to know nothing of them.
import { rowsOf } from '../columnar/values.js';
import { SqlError } from '../core/errors.js';
import { type DataType, typeSql, VOID } from '../core/types.js';
import type { Variable } from '../engine/session-state.js';
import { StatementContext } from '../engine/statement-context.js';
import { ownName } from '../logical/column-names.js';
import { evaluateConstant } from '../logical/evaluate.js';
import { type Literal, literal } from '../logical/expression.js';
import { outputOf } from '../logical/plan.js';
import type { ObjectName, Statement, StatementOf } from '../logical/statement.js';
import type { Query, Term } from '../logical/syntax.js';
import { parseExpression, parseStatement } from '../parser/parse.js';
import { castIn } from './constants.js';
import { isDefaultKeyword } from './insert.js';
import type { Command, Output } from './output.js';

function keyOf({ parts, span }: ObjectName): string {
  const names = parts.map((part) => part.toLowerCase());
  if (!['', 'session', 'system.session'].includes(names.slice(0, -1).join('.')))
    throw new SqlError('UNRESOLVED_VARIABLE', 'Variables live in system.session.', span);
  return names.at(-1)!;
}

function requireVariable(name: ObjectName, { session }: StatementContext): Variable {
  const variable = session.variables?.get(keyOf(name));
  if (!variable)
    throw new SqlError('UNRESOLVED_VARIABLE', `There is no variable \`${keyOf(name)}\`. DECLARE it first.`, name.span);
  return variable;
}

/** The only row of a query, or NULLs if it has none. */
async function rowOf(query: Query, context: StatementContext): Promise<Literal[]> {
  const plan = await context.analyze({ kind: 'Limit', from: query, limit: parseExpression('2') });
  const types = outputOf(plan).map(({ type }) => type);
  const rows = (await context.collect(plan)).flatMap((batch) => rowsOf(batch, types));
  if (rows.length > 1)
    throw new SqlError('ROW_SUBQUERY_TOO_MANY_ROWS', 'A query that sets variables must give at most one row.');
  return types.map((type, i) => literal(rows[0]?.[i] ?? null, type));
}

const valuesOf = (items: readonly Term[], context: StatementContext) =>
  rowOf({ kind: 'Select', from: { kind: 'OneRow' }, items }, context);

const converted = (value: Literal, type: DataType, context: StatementContext) =>
  literal(evaluateConstant(castIn(value, type, context)), type);

const initialTerm = (sql: string | undefined): Term =>
  sql === undefined ? { kind: 'Literal', value: null, type: VOID } : parseExpression(sql);

function assign(names: readonly ObjectName[], values: readonly Literal[], context: StatementContext): void {
  const variables = names.map((name) => requireVariable(name, context));
  if (new Set(variables).size < names.length) throw new SqlError('DUPLICATE_ASSIGNMENTS', 'A variable is set twice.');
  if (values.length !== names.length)
    throw new SqlError('ASSIGNMENT_ARITY_MISMATCH', `${names.length} variables are given ${values.length} values.`);
  const changed = variables.map(
    (old, i) => [keyOf(names[i]), { ...old, value: converted(values[i], old.value.type, context) }] as const,
  );
  context.session.variables = new Map([...context.session.variables!, ...changed]);
}

export const declare: Command<'Declare'> = async ({ names, replace, type, initial }, context) => {
  if (!type && initial === undefined)
    throw new SqlError('INVALID_SQL_SYNTAX.VARIABLE_TYPE_OR_DEFAULT_REQUIRED', 'A variable needs a type or a default.');
  const [value] = await valuesOf([initialTerm(initial)], context);
  const variables = new Map(context.session.variables);
  for (const name of names) {
    if (!replace && variables.has(keyOf(name)))
      throw new SqlError(
        'VARIABLE_ALREADY_EXISTS',
        `A variable \`${keyOf(name)}\` already exists. Use DECLARE OR REPLACE.`,
        name.span,
      );
    variables.set(keyOf(name), { value: converted(value, type ?? value.type, context), initial });
  }
  context.session.variables = variables;
};

export const setVariables: Command<'SetVariables'> = async ({ names, source }, context) => {
  const variables = names.map((name) => requireVariable(name, context));
  if ('kind' in source) return assign(names, await rowOf(source, context), context);
  const terms = source.map((term, i) => (isDefaultKeyword(term) ? initialTerm(variables[i].initial) : term));
  assign(names, await valuesOf(terms, context), context);
};

export const dropVariable: Command<'DropVariable'> = async ({ name, ifExists }, { session }) => {
  const variables = new Map(session.variables);
  if (!variables.delete(keyOf(name)) && !ifExists)
    throw new SqlError('VARIABLE_NOT_FOUND', `There is no variable \`${keyOf(name)}\`.`, name.span);
  session.variables = variables;
};

export async function execute(
  { text, into, using }: StatementOf<'Execute'>,
  context: StatementContext,
  run: (statement: Statement, context: StatementContext) => Promise<Output>,
): Promise<Output | undefined> {
  const [{ value: sql, type }, ...args] = await valuesOf([text, ...using], context);
  if (type.kind !== 'string')
    throw new SqlError(
      'INVALID_EXPR_TYPE_FOR_QUERY_EXECUTE_IMMEDIATE',
      `EXECUTE IMMEDIATE takes a STRING, not ${typeSql(type)}.`,
      text.span,
    );
  if (typeof sql !== 'string')
    throw new SqlError('NULL_QUERY_STRING_EXECUTE_IMMEDIATE', 'The statement to execute is NULL.', text.span);
  const named = using.flatMap((term, i) => (ownName(term) === undefined ? [] : [[ownName(term)!, args[i]] as const]));
  if (new Map(named).size < named.length)
    throw new SqlError('EXEC_IMMEDIATE_DUPLICATE_ARGUMENT_ALIASES', 'Two arguments have the same name.');
  const inner = new StatementContext(
    context.engine,
    context.session,
    context.execution,
    new Map<string | number, Literal>([...args.entries(), ...named]),
  );
  try {
    const statement = parseStatement(sql, Object.fromEntries(named.map(([name, { value }]) => [name, value])));
    if (statement.kind === 'Execute')
      throw new SqlError('NESTED_EXECUTE_IMMEDIATE', 'EXECUTE IMMEDIATE cannot run another.');
    if (!into) return await run(statement, inner);
    if (statement.kind !== 'Query') throw new SqlError('INVALID_STATEMENT_FOR_EXECUTE_INTO', 'INTO needs a query.');
    return void assign(into, await rowOf(statement.query, inner), context);
  } catch (error) {
    throw error instanceof SqlError ? error.locate(sql) : error;
  }
}
