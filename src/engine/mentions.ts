// The table names that a query holds, itself or in the table functions that it calls.

import type { FoundRoutine, Parameters, Routines } from '../analyzer/context.js';
import { tableBodyOf } from '../analyzer/table-routines.js';
import type { NameBinding } from '../logical/frame-syntax.js';
import type { Query, SyntaxNode, TableQuery } from '../logical/syntax.js';
import { framesAmong, namingNodesIn } from '../logical/syntax.js';

/** Where names are looked up: a view sees what it saw when it was made. `views` are those being expanded. */
export type Place = Readonly<{
  database: string;
  seesTemporary(name: string): boolean;
  views: readonly string[];
  /** Set where a name that meant a temporary view must never come to mean a stored object. */
  isRestored?: boolean;
  routines: Routines;
  /** Those of the view. */
  parameters?: Parameters;
}>;

export type Mention = Readonly<{ table: TableQuery; place: Place; binding?: NameBinding }>;

/** A function that calls itself is left for the analyzer to refuse. */
function mentionsInBodyOf(name: string, place: Place): Mention[] {
  let found: FoundRoutine | undefined;
  try {
    found = place.routines(name.toLowerCase());
  } catch {
    return [];
  }
  if (!found?.routine.tableColumns) return [];
  const { routine, routines, isTemporary } = found;
  const inner = { database: routine.searchDatabase, seesTemporary: () => isTemporary, views: place.views, routines };
  return mentionsIn(tableBodyOf(routine), { ...inner, parameters: new Map() });
}

/** Two DataFrames may share one tree, and bind its names differently. */
export function mentionsIn(query: Query, place: Place): Mention[] {
  const mentionsAmong = (nodes: readonly SyntaxNode[], binding?: NameBinding) =>
    nodes.flatMap((node): Mention[] => {
      if (node.kind === 'Table') return [{ table: node, place, binding }];
      return node.kind === 'TableFunction' ? mentionsInBodyOf(node.name, place) : [];
    });
  const nodes = namingNodesIn(query);
  const inFrames = framesAmong(nodes).flatMap(({ step, binding }) => mentionsAmong(namingNodesIn(step), binding));
  return [...mentionsAmong(nodes), ...inFrames];
}
