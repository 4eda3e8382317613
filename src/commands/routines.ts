// CREATE FUNCTION and DROP FUNCTION.
import { analyze } from '../analyzer/analyze.js';
import type { Routines } from '../analyzer/context.js';
import { SqlError, unsupported } from '../core/errors.js';
import type { StatementContext } from '../engine/statement-context.js';
import { findFunction } from '../functions/registry.js';
import { contains } from '../logical/expression.js';
import { expressionsOf, ONE_ROW, outputOf } from '../logical/plan.js';
import type { ObjectName, Routine } from '../logical/statement.js';
import type { Query } from '../logical/syntax.js';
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

/** Makes any name mean the new function, and gives NULL arguments to call it with. */
function trialOf(routine: Routine, isTemporary: boolean, context: StatementContext) {
  assertDistinctNames(routine.parameters.map(({ name }) => name));
  for (const parameter of routine.parameters) defaultOf(parameter, context);
  const args = routine.parameters.map(({ type }): Term => ({ kind: 'Literal', value: null, type }));
  const inner = context.loader.routinesAt(routine.searchDatabase, isTemporary, [routine.name]);
  const routines: Routines = () => ({ routine, qualifiedName: routine.name, isTemporary, routines: inner });
  return { args, routines };
}

async function checkTableBody(routine: Routine, isTemporary: boolean, context: StatementContext): Promise<void> {
  const { args, routines } = trialOf(routine, isTemporary, context);
  // As in Spark, the body must also work for arguments that are not constant, as in a LATERAL call.
  const varying = args.map((term): Term => ({ kind: 'Subquery', mode: 'scalar', tested: [], query: selecting(term) }));
  const call: Query = { kind: 'TableFunction', name: '$new', args: varying };
  const names = await context.execution.waitFor(context.loader.namesWithRoutines(call, routines));
  const plan = analyze(call, { ...context.analyzerInputs(names), routines });
  assertDistinctNames(outputOf(plan).map(({ name }) => name));
}

const selecting = (term: Term): Query => ({ kind: 'Select', from: { kind: 'OneRow' }, items: [term] });

function checkBody(routine: Routine, isTemporary: boolean, context: StatementContext): void {
  const { args, routines } = trialOf(routine, isTemporary, context);
  const inputs = context.analyzerInputs(() => {
    throw unsupported('A query in the body of a function');
  });
  const plan = analyze(selecting(callTerm('$new', args)), { ...inputs, routines, parameters: new Map() });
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
  const { name } = shelfOf(written, temporary, context);
  const isWanted = () => {
    const exists = shelfOf(written, temporary, context).routines.some((other) => other.name === name);
    if (ifNotExists && exists) return false;
    if (findFunction(name) || (parts.tableColumns && name === 'range') || (!replace && exists))
      throw new SqlError('ROUTINE_ALREADY_EXISTS', `A function \`${name}\` already exists.`, written.span);
    return true;
  };
  if (!isWanted()) return;
  const routine = { ...parts, name, searchDatabase: context.session.database };
  if (routine.tableColumns) await checkTableBody(routine, temporary, context);
  else checkBody(routine, temporary, context);
  // Another statement may have made functions while the body's tables were being loaded.
  const { routines, save } = shelfOf(written, temporary, context);
  if (isWanted()) save([...routines.filter((other) => other.name !== name), routine]);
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
