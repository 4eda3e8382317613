// `df.write`, `df.writeTo` and `df.mergeInto`, as the statements that SQL has for them.
import type { WriteRequest } from '../../api/dataframe/backend.js';
import { valueTerm } from '../../api/dataframe/column.js';
import { writeFrame } from '../../api/dataframe/local/write.js';
import { streamQuery } from '../../commands/query.js';
import { runStatement } from '../../commands/run.js';
import { SqlError, unsupported } from '../../core/errors.js';
import { subjectOfFrame, subjectOfWrite } from '../../engine/subject.js';
import type { FrameQuery } from '../../logical/frame-syntax.js';
import { frameOf } from '../../logical/frame-syntax.js';
import type { MergeClause, ObjectName } from '../../logical/statement.js';
import type { Options, QualifiedName, Query, Term } from '../../logical/syntax.js';
import { callTerm } from '../../logical/syntax.js';
import { parseName } from '../../parser/parse.js';
import type { Terms } from '../plans/expressions.js';
import type { Commands, Expression } from '../plans/messages.js';
import { invalidRequest, optionsOf } from '../plans/messages.js';
import type { Action } from './action.js';

const SAVE_MODES: Readonly<Record<string, WriteRequest['mode']>> = {
  APPEND: 'append',
  OVERWRITE: 'overwrite',
  IGNORE: 'ignore',
};

function targetOf({ table, path, buckets }: Commands['write'], options: Options): WriteRequest['target'] {
  if (table)
    return { kind: table.method === 'INSERT_INTO' ? 'insertInto' : 'saveAsTable', name: parseName(table.name) };
  if (buckets) throw new SqlError('_LEGACY_ERROR_TEMP_1312', 'Only a table can have buckets. Use saveAsTable.');
  if (!path && !options.path) throw new SqlError('INVALID_ARGUMENT', 'Name the path to write to.');
  return { kind: 'path', path: path || options.path };
}

/** Buckets, sorting and clustering change no rows, and are passed over as they are in CREATE TABLE. */
export async function write(command: Commands['write'], action: Action): Promise<void> {
  const query = await action.frameOf(command.input);
  const format = command.format.toLowerCase() || 'parquet';
  if (format === 'noop') {
    for await (const _ of action.stream(subjectOfFrame(query), (context) =>
      streamQuery({ kind: 'Query', query }, context),
    ));
    return;
  }
  if (format === 'jdbc') throw unsupported('JDBC');
  const options = optionsOf(command.options);
  const mode = SAVE_MODES[command.mode] ?? 'errorifexists';
  const request = { target: targetOf(command, options), mode, format, options, partitionBy: command.partitionBy };
  if (request.target.kind === 'insertInto' && request.partitionBy.length > 0)
    throw new SqlError(
      '_LEGACY_ERROR_TEMP_1309',
      "insertInto uses the table's own partition columns. Leave out partitionBy.",
    );
  await action.run(subjectOfWrite(query, request.target), (context) => writeFrame(query, request, context));
}

function columnNameIn(term: Term, role: string): QualifiedName {
  if (term.kind === 'Name') return term.parts;
  throw unsupported(`Anything but a column as ${role}`);
}

/** The rows of the table that `condition` does not hold for, and then the new ones. */
function withKeptRows(name: ObjectName, condition: Term, added: FrameQuery): FrameQuery {
  const from = frameOf({ kind: 'Table', name: name.parts }, []);
  const isKept = callTerm('not', [callTerm('<=>', [condition, valueTerm(true)])]);
  const kept = frameOf({ kind: 'Filter', from, condition: isKept }, [from]);
  return frameOf({ kind: 'UnionByName', allowsMissing: false }, [kept, added]);
}

export async function writeTo(command: Commands['writeTo'], action: Action): Promise<void> {
  const { mode, properties } = command;
  const { terms } = action.translation;
  const query = await action.frameOf(command.input);
  await action.run(subjectOfWrite(query, { name: [command.table] }), (context) => {
    // The name is qualified, so that it cannot mean a temporary view.
    const name = { parts: context.loader.qualify(parseName(command.table)) };
    const insert = (rows: Query, partitionMode?: 'static' | 'dynamic') =>
      runStatement(
        {
          kind: 'Insert',
          name,
          query: rows,
          overwrite: partitionMode !== undefined,
          partition: [],
          byName: true,
          partitionMode,
        },
        context,
      );
    if (mode === 'APPEND') return insert(query);
    if (mode === 'OVERWRITE_PARTITIONS') return insert(query, 'dynamic');
    if (mode === 'OVERWRITE') return insert(withKeptRows(name, terms.of(command.condition), query), 'static');
    if (mode === 'REPLACE') context.require(name);
    const partitionedBy = terms
      .all(command.partitionBy)
      .map((term) => ({ name: columnNameIn(term, 'a partition').join('.') }));
    const existence = { replace: mode === 'REPLACE' || mode === 'CREATE_OR_REPLACE', ifNotExists: false };
    const storage = { format: command.format || undefined, options: optionsOf(command.options), partitionedBy };
    return runStatement(
      { kind: 'CreateTable', name, temporary: false, ...existence, ...storage, properties, query },
      context,
    );
  });
}

function clauseOf(when: MergeClause['when'], expression: Expression, terms: Terms): MergeClause {
  if (expression.kind !== 'mergeAction') throw invalidRequest('A clause of a merge must be an action.');
  const { action, condition, assignments } = expression.mergeAction;
  const [verb, all] = action.toLowerCase().split('_');
  if (verb !== 'update' && verb !== 'delete' && verb !== 'insert')
    throw invalidRequest('A merge has an unknown action.');
  const assignmentOf = ({ column, value }: (typeof assignments)[number]) => ({
    column: { parts: columnNameIn(terms.of(column), 'the target of an assignment') },
    value: terms.of(value),
  });
  return {
    when,
    action: verb,
    condition: condition ? terms.of(condition) : undefined,
    assignments: all || verb === 'delete' ? undefined : assignments.map(assignmentOf),
  };
}

export async function mergeInto(command: Commands['merge'], action: Action): Promise<void> {
  if (command.evolvesSchema) throw unsupported('MERGE WITH SCHEMA EVOLUTION');
  const { terms } = action.translation;
  const source = await action.frameOf(command.source);
  const clauses = (['matched', 'notMatched', 'notMatchedBySource'] as const).flatMap((when) =>
    command[when].map((expression) => clauseOf(when, expression, terms)),
  );
  if (clauses.length === 0) throw new SqlError('MERGE_WITHOUT_WHEN', 'A merge needs at least one action.');
  const name = { parts: parseName(command.table) };
  await action.runStatement({ kind: 'Merge', name, source, on: terms.of(command.on), clauses });
}
