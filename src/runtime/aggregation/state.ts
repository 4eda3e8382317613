// What an aggregate keeps for all groups of an aggregation.
import type { Vector } from '../../columnar/vector.js';
import { SqlError } from '../../core/errors.js';

/** It holds typed arrays and vectors, and no object for a row or a group. Groups are numbered from 0. */
export interface GroupedState {
  /**
   * Takes rows in their input order, with a vector of any form for each argument and the group of each row.
   * All of those may lie in scratch space.
   */
  add(args: readonly Vector[], groups: Int32Array, groupCount: number): void;
  /** A row for each group, also for those that got no rows. It ends the state's use, and may lie in scratch space. */
  result(groupCount: number): Vector;
  /** About how much memory it holds. */
  readonly byteSize: number;
}

export const outgrown = (name: string, maxBytes: number) =>
  new SqlError(
    'UNABLE_TO_ACQUIRE_MEMORY',
    `${name} needs more than ${Math.round(maxBytes / 2 ** 20)} MB for values that cannot be spilled. Use smaller groups, or raise the \`memory\` option.`,
  );
