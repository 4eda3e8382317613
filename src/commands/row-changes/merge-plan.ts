// MERGE as a query: the target is joined to the source, and each row gets the outcome of the first clause that fits it.

import { withUnknownIns } from '../../analyzer/constant-in.js';
import type { Context, ScopeColumn } from '../../analyzer/context.js';
import { analyzeFrame } from '../../analyzer/frames/frames.js';
import { nullableColumnsOf, resolveMergeCondition } from '../../analyzer/row-changes.js';
import { INT } from '../../core/types.js';
import { apply, call } from '../../logical/build.js';
import { allOf, asNullable, type Expr, literal, named, passed, TRUE } from '../../logical/expression.js';
import { filter, type JoinType, join, type Plan, project, withItems } from '../../logical/plan.js';
import type { MergeClause, StatementOf } from '../../logical/statement.js';
import { type Assigner, insertedValues, updatedValues, valuesByName } from './assignments.js';

/** A matched row that no clause fits is kept. It is given out only so that a second match of it can be noticed. */
export const OUTCOMES = { keep: 0, delete: 1, update: 2, insert: 3 } as const;

/** `values` are those of the row that it writes. */
type Clause = Pick<MergeClause, 'when' | 'action'> & Readonly<{ condition?: Expr; values?: readonly Expr[] }>;

export type Merge = Readonly<{ source: Plan; on: Expr; clauses: readonly Clause[] }>;

export function analyzeMerge(statement: StatementOf<'Merge'>, assigner: Assigner, outer: Context): Merge {
  // The conditions and values may name the columns of a DataFrame by `df.col()`.
  const frame = statement.source.kind === 'Frame' ? analyzeFrame(statement.source, outer) : undefined;
  const context = frame ? { ...outer, frameInputs: [frame] } : outer;
  const source = frame?.relation ?? context.analyzeQuery(statement.source, context);
  const sourceColumns = nullableColumnsOf(source);
  const targetColumns = assigner.target.columns;
  const visible: Record<MergeClause['when'], readonly ScopeColumn[]> = {
    matched: [...targetColumns, ...sourceColumns],
    notMatched: sourceColumns,
    notMatchedBySource: targetColumns,
  };
  const on = resolveMergeCondition(statement.on, { context, columns: [...targetColumns, ...source.columns] });
  const clauses = statement.clauses.map(({ when, action, condition: term, assignments }): Clause => {
    const scope = { context, columns: visible[when] };
    const clause = { when, action, condition: term && resolveMergeCondition(term, scope) };
    if (action === 'delete') return clause;
    if (!assignments) return { ...clause, values: valuesByName(sourceColumns, assigner) };
    const valuesOf = action === 'update' ? updatedValues : insertedValues;
    return { ...clause, values: valuesOf(assignments, scope, assigner) };
  });
  return { source: source.plan, on, clauses };
}

export const hasClause = ({ clauses }: Merge, when: MergeClause['when']) =>
  clauses.some((clause) => clause.when === when);

/** As in Spark, a row may have several matches only if matched rows are left alone, or are all deleted. */
export function needsSingleMatches({ clauses }: Merge): boolean {
  const [first] = clauses.filter(({ when }) => when === 'matched');
  return first !== undefined && (first.action !== 'delete' || first.condition !== undefined);
}

function joinTypeOf(merge: Merge): JoinType {
  if (hasClause(merge, 'notMatchedBySource')) return hasClause(merge, 'notMatched') ? 'full' : 'left';
  return hasClause(merge, 'notMatched') ? 'right' : 'inner';
}

export const joinedToSource = (joinType: JoinType, target: Plan, { source, on }: Merge) =>
  withUnknownIns(join(joinType, target, source, [on]));

/** A condition is evaluated only on the rows that its clause is for. */
function clauseNumberOf(merge: Merge, isInTarget: Expr, isInSource: Expr): Expr {
  const none = literal(null, INT);
  const firstThatFits = (when: MergeClause['when'], otherwise: Expr) => {
    const branches = merge.clauses.flatMap((clause, number) =>
      clause.when === when ? [clause.condition ?? TRUE, literal(number, INT)] : [],
    );
    return branches.length > 0 ? apply('case', [...branches, otherwise]) : otherwise;
  };
  return apply('case', [
    allOf([isInTarget, isInSource]),
    firstThatFits('matched', needsSingleMatches(merge) ? literal(merge.clauses.length, INT) : none),
    isInSource,
    firstThatFits('notMatched', none),
    firstThatFits('notMatchedBySource', none),
  ]);
}

/** Its columns are the id of the target's row, the outcome, and the values of the row to write. */
export function mergePlanOf(merge: Merge, targetRows: Plan, { target, columns }: Assigner): Plan {
  const marker = named(TRUE, '$is_in_source');
  const joined = joinedToSource(joinTypeOf(merge), targetRows, { ...merge, source: withItems(merge.source, [marker]) });
  const isInTarget = call('isnotnull', target.rowId[1]);
  const number = named(clauseNumberOf(merge, isInTarget, call('isnotnull', asNullable(marker.column))), '$clause');
  const affected = filter(withItems(joined, [number]), [call('isnotnull', number.column)]);
  const byClause = (valueIn: (clause: Clause) => Expr | undefined, otherwise: Expr) => {
    const branches = merge.clauses.flatMap((clause, i) => {
      const value = valueIn(clause);
      return value ? [call('=', number.column, literal(i, INT)), value] : [];
    });
    return apply('case', [...branches, otherwise]);
  };
  const outcome = byClause(({ action }) => literal(OUTCOMES[action], INT), literal(OUTCOMES.keep, INT));
  const written = merge.clauses.some(({ values }) => values) ? columns : [];
  const values = written.map(({ name, type }, i) =>
    named(
      byClause((clause) => clause.values?.[i], literal(null, type)),
      name,
    ),
  );
  return project(affected, [...target.rowId.map(passed), named(outcome, '$outcome'), ...values]);
}
