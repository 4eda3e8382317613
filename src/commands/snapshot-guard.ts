// A statement that replaces a table's rows must read the table's files. A snapshot of the table may lack rows that
// were added since, and writing it back would delete them. A snapshot with a name of its own is read as ever.

import { sep } from 'node:path';
import { realPathOf } from '../core/real-path.js';
import type { Origin, Plan, View } from '../logical/plan.js';
import type { TableSnapshot } from '../logical/table.js';
import { allPlansOf } from '../logical/walk.js';
import { isRemote } from '../sources/paths.js';
import type { Location } from '../sources/stores/store.js';

/** Takes the node that marks a table's name, and the table. */
export type TableTest = (view: View, table: TableSnapshot) => boolean;

export function hasFilesAt({ splits }: TableSnapshot, { path }: Location): boolean {
  const target = isRemote(path) ? path : realPathOf(path);
  const folder = target + (isRemote(path) ? '/' : sep);
  return splits.some(({ file }) => file.path === target || file.path.startsWith(folder));
}

export function replacedTablesIn(analyzed: Plan, isReplaced: TableTest): Set<Origin> {
  const origins = new Set<Origin>();
  for (const view of allPlansOf(analyzed)) {
    if (view.kind !== 'View') continue;
    const [input] = view.inputs;
    if (input.kind === 'Scan' && isReplaced(view, input.table)) origins.add(view.origin);
  }
  return origins;
}
