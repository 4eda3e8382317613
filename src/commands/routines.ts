// CREATE FUNCTION and DROP FUNCTION.
import { analyze } from '../analyzer/analyze.js';
import type { Routines } from '../analyzer/context.js';
import { SqlError, unsupported } from '../core/errors.js';
import type { StatementContext } from '../engine/statement-context.js';
import { findFunction } from '../functions/registry.js';
import { contains } from '../logical/expression.js';
import { expressionsOf, ONE_ROW } from '../logical/plan.js';
import type { ObjectName, Routine } from '../logical/statement.js';
import { callTerm, type Term } from '../logical/syntax.js';
import { allPlansOf } from '../logical/walk.js';
import { defaultOf } from './columns.js';
import { requireDatabase } from './databases.js';
import { assertDistinctNames, temporaryName } from './object-names.js';
import type { Command } from './output.js';

/** The functions of the session or of one database. */
type Shelf = Readonly<{ name: string; routines: readonly Routine[]; save(routines: readonly Routine[]): void }>;

function shelfOf(written: ObjectName, isTemporary: boolean, context: StatementContext): Shelf {
  const { session, engine, loader } = context;
  if (isTemporary)
    return {
      name: temporaryName(written),
      routines: session.routines ?? [],
      save: (routines) => Object.assign(session, { routines }),
    };
  const [parent, name] = loader.qualify(written.parts);
  const database = requireDatabase({ parts: [parent] }, context);
  return {
    name,
    routines: database.routines ?? [],
    save: (routines) => engine.catalog.putDatabase({ ...database, routines }),
  };
}

/** Analyzes a call with NULL arguments. */
function checkBody(routine: Routine, isTemporary: boolean, context: StatementContext): void {
  assertDistinctNames(routine.parameters.map(({ name }) => name));
  for (const parameter of routine.parameters) defaultOf(parameter, context);
  const args = routine.parameters.map(({ type }): Term => ({ kind: 'Literal', value: null, type }));
  const inner = context.loader.routinesAt(routine.searchDatabase, isTemporary, [routine.name]);
  const routines: Routines = () => ({ routine, qualifiedName: routine.name, routines: inner });
  const inputs = context.analyzerInputs(() => {
    throw unsupported('A query in the body of a function');
  });
  const plan = analyze(
    { kind: 'Select', from: { kind: 'OneRow' }, items: [callTerm('$new', args)] },
    { ...inputs, routines, parameters: new Map() },
  );
  const isPlain = allPlansOf(plan).every(
    (node) =>
      (node === ONE_ROW || node.kind === 'Project') && !expressionsOf(node).some((expr) => contains(expr, 'Subquery')),
  );
  if (!isPlain) throw unsupported('A subquery, aggregate or window function in the body of a function');
}

export const createFunction: Command<'CreateFunction'> = async (
  { name: written, temporary, replace, ifNotExists, routine: parts },
  context,
) => {
  const { name, routines, save } = shelfOf(written, temporary, context);
  const others = routines.filter((other) => other.name !== name);
  if (ifNotExists && others.length < routines.length) return;
  if (findFunction(name) || (!replace && others.length < routines.length))
    throw new SqlError('ROUTINE_ALREADY_EXISTS', `A function \`${name}\` already exists.`, written.span);
  const routine = { ...parts, name, searchDatabase: context.session.database };
  checkBody(routine, temporary, context);
  save([...others, routine]);
};

export const dropFunction: Command<'DropFunction'> = async ({ name: written, temporary, ifExists }, context) => {
  const { name, routines, save } = shelfOf(written, temporary, context);
  const others = routines.filter((other) => other.name !== name);
  if (others.length < routines.length) save(others);
  else if (!ifExists)
    throw new SqlError(
      'ROUTINE_NOT_FOUND',
      `There is no ${temporary ? 'temporary' : 'stored'} function \`${name}\`.`,
      written.span,
    );
};
