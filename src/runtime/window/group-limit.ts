// Drops each row that has `limit` better ones before it in its group, judging by one key. NULL and NaN always pass.
import { grown, scratch } from '../../columnar/allocator.js';
import { flatten, gatherBatch } from '../../columnar/select.js';
import { inSlices } from '../../columnar/slices.js';
import type { Nulls, NumberLane } from '../../columnar/vector.js';
import type { Column } from '../../logical/expression.js';
import type { WindowGroupLimit } from '../../physical/plan.js';
import { projectionOf } from '../kernels/expression.js';
import { mapping } from '../operators/emit.js';
import { GroupIds } from '../operators/group-ids.js';
import type { Step, TaskContext } from '../pipeline/task-context.js';

/** With more keys to keep than this, the groups are too small for it to pay. */
const MAX_KEPT_KEYS = 1 << 18;

class BestKeys {
  /** For each group, the least keys so far in ascending order. Descending keys are negated. */
  keys = new Float64Array(0);

  constructor(
    readonly limit: number,
    readonly sign: number,
    readonly countsTiesOnce: boolean,
  ) {}

  insert(first: number, key: number): void {
    const { keys, limit } = this;
    let at = first + limit - 1;
    while (at > first && keys[at - 1] > key) at--;
    if (this.countsTiesOnce && at > first && keys[at - 1] === key) return;
    for (let to = first + limit - 1; to > at; to--) keys[to] = keys[to - 1];
    keys[at] = key;
  }
}

function listContenders(
  start: number,
  end: number,
  before: number,
  best: BestKeys,
  groups: Int32Array,
  values: NumberLane,
  nulls: Nulls,
  rows: Int32Array,
): number {
  const { keys, limit, sign } = best;
  let count = before;
  for (let row = start; row < end; row++) {
    const key = nulls?.[row] ? Number.NaN : values[row] * sign;
    const worst = keys[groups[row] * limit + limit - 1];
    if (key > worst) continue;
    rows[count++] = row;
    if (key < worst) best.insert(groups[row] * limit, key);
  }
  return count;
}

export function groupLimitStep(plan: WindowGroupLimit, input: readonly Column[], next: Step, task: TaskContext): Step {
  const { key, limit } = plan;
  const keysOf = projectionOf([key.expr, ...plan.groups], input, task);
  const groups = new GroupIds(plan.groups.map(({ type }) => type));
  const best = new BestKeys(limit, key.ascending ? 1 : -1, plan.countsTiesOnce);
  return mapping(next, (batch) => {
    if (groups.count * limit > MAX_KEPT_KEYS) return batch;
    const [ordering, ...grouping] = keysOf(batch);
    const flat = flatten(ordering);
    if (flat.form !== 'number') return batch;
    const ids = groups.idsOf(grouping, batch.rowCount);
    if (groups.count * limit > best.keys.length)
      best.keys = grown(best.keys, groups.count * limit, Number.POSITIVE_INFINITY);
    const rows = scratch.allocate(Int32Array, batch.rowCount);
    const count = inSlices(listContenders, rows.length, best, ids, flat.values, flat.nulls, rows);
    return gatherBatch(batch, rows.subarray(0, count));
  });
}
