// What a DataFrame's step mentions that its input does not show. It is worked out before the step is analyzed,
// and decides against which rows that is done.
import { sameName } from '../../core/names.js';
import { findFunction } from '../../functions/registry.js';
import type { FrameQuery } from '../../logical/frame-syntax.js';
import { nodesIn, type Query, type SyntaxNode, type Term } from '../../logical/syntax.js';
import type { AnalyzedFrame, Context, Relation, Scope } from '../context.js';
import { bareFunctionNamed, findVariable } from '../names.js';
import { lookUpColumn } from '../scope.js';
import { lookUpFrameColumn, lookUpFrameStar, withColumnsBehind } from './references.js';

type NameTerm = Extract<Term, { kind: 'Name' }>;

function isKnown({ parts, frameId }: NameTerm, scope: Scope): boolean {
  if (frameId !== undefined) return lookUpFrameColumn(frameId, parts, scope) !== undefined;
  return (
    (lookUpColumn(scope.columns, parts) ?? bareFunctionNamed(parts) ?? findVariable(parts, scope.context)) !== undefined
  );
}

/** The names among `nodes` that mean nothing in `scope`. Those inside a subquery may still be the subquery's own. */
function unknownNames(nodes: readonly SyntaxNode[], scope: Scope): NameTerm[] {
  const parameters = nodes.flatMap((node) => (node.kind === 'Lambda' ? node.parameters : []));
  return nodes
    .filter((node) => node.kind === 'Name')
    .filter((name) => !parameters.some((parameter) => sameName(parameter, name.parts[0])) && !isKnown(name, scope));
}

const isAggregating = (node: SyntaxNode) =>
  node.kind === 'Function' && (findFunction(node.name)?.kind === 'aggregate' || /^grouping(_id)?$/i.test(node.name));

/** Whether a filter or a sort needs the rows behind the groups that it is given, as `orderBy(sum('v'))` does. */
export function needsUngroupedRows(step: Query, scope: Scope): boolean {
  const nodes = nodesIn([step], ['Frame', 'Subquery']);
  return nodes.some(isAggregating) || unknownNames(nodes, scope).length > 0;
}

/** The input with the columns that earlier steps left out, if a filter or a sort uses one of them. */
export function inputWithDroppedColumns(step: Query, input: AnalyzedFrame, context: Context): Relation | undefined {
  const unknown = unknownNames(nodesIn([step], ['Frame']), { context, columns: input.relation.columns });
  if (unknown.length === 0) return undefined;
  const wider = withColumnsBehind(input);
  return unknown.some((name) => isKnown(name, { context, columns: wider.columns })) ? wider : undefined;
}

/**
 * Whether a step uses a hidden column that a cached frame below it has lost, such as the other side's key of a join.
 * A cache entry holds only the columns that its frame shows.
 */
export function usesLostColumn({ step }: FrameQuery, inputs: readonly AnalyzedFrame[], outer: Context): boolean {
  const lost = inputs.flatMap((input) => input.lostColumns);
  if (lost.length === 0) return false;
  const columns = inputs.flatMap(({ relation }) => relation.columns);
  const scope = { context: { ...outer, frameInputs: inputs }, columns };
  const nodes = nodesIn([step], ['Frame']);
  const isLostName = ({ parts, frameId }: NameTerm) => frameId !== undefined || lookUpColumn(lost, parts) !== undefined;
  const isLostStar = (node: SyntaxNode) =>
    node.kind === 'Star' &&
    (node.frameId === undefined
      ? lost.some(({ name }) => node.qualifier.length > 0 && lookUpColumn(lost, [...node.qualifier, name]))
      : !lookUpFrameStar(node.frameId, scope));
  return unknownNames(nodes, scope).some(isLostName) || nodes.some(isLostStar);
}
