// The rounds of a recursive CTE.
import { setImmediate } from 'node:timers/promises';
import type { Batch } from '../../columnar/vector.js';
import { SqlError } from '../../core/errors.js';
import type { RecursionExec } from '../../physical/plan.js';

/** Small rounds run on the calling thread, which must now and then be free to hear a cancellation. */
const ROUNDS_PER_PAUSE = 64;

/** `number` counts from 0. */
export type Round = Readonly<{ batches: readonly Batch[]; number: number }>;

/** `runRound` gets the round before, or nothing for the first. */
export async function runRecursion(
  { maxLevels, maxRows, wantedRows }: RecursionExec,
  runRound: (previous?: Round) => Promise<Batch[]>,
): Promise<Batch[]> {
  const batches: Batch[] = [];
  let rowCount = 0;
  for (let level = 1, round = await runRound(); round.length > 0; level++) {
    if (level > maxLevels)
      throw new SqlError(
        'RECURSION_LEVEL_LIMIT_EXCEEDED',
        `The recursion goes deeper than ${maxLevels} levels. Give it an end, or raise MAX RECURSION LEVEL.`,
      );
    for (const batch of round) {
      batches.push(batch);
      rowCount += batch.rowCount;
    }
    if (rowCount >= wantedRows) break;
    if (rowCount > maxRows)
      throw new SqlError(
        'RECURSION_ROW_LIMIT_EXCEEDED',
        `The recursion gives more than ${maxRows} rows. Give it an end, or a LIMIT; LIMIT ALL allows any number.`,
      );
    if (level % ROUNDS_PER_PAUSE === 0) await setImmediate();
    round = await runRound({ batches: round, number: level - 1 });
  }
  return batches;
}
