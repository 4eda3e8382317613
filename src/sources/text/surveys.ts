// Surveys the parts of a text file: a single one on this thread, and more on workers.
import { mapOverlapping } from '../../core/map-overlapping.js';
import type { ByteRange, OnRange } from './source.js';

/** Enough to occupy the workers for a while, and few enough not to delay an error. */
const MAX_EARLY_SURVEYS = 16;

/** Finding the ranges takes a pass over the file, so the first surveys start during it. None outlasts a failure. */
export async function surveyRanges<T>(
  findRanges: (onRange: OnRange) => Promise<ByteRange[]>,
  survey: (range: ByteRange, isOnlyRange: boolean) => Promise<T>,
): Promise<T[]> {
  const early = new Map<number, Promise<T>>();
  try {
    const ranges = await findRanges((range) => {
      if (early.size === MAX_EARLY_SURVEYS) return;
      const findings = survey(range, false);
      // Its failure is thrown below, in the order of the file.
      findings.catch(() => {});
      early.set(range.start, findings);
    });
    return await mapOverlapping(ranges, (range) => early.get(range.start) ?? survey(range, ranges.length === 1));
  } finally {
    await Promise.allSettled(early.values());
  }
}
