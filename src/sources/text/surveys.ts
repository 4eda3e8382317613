// Surveys the parts of a text file: a small file on this thread, and a larger one on workers.
import { mapOverlapping } from '../../core/map-overlapping.js';
import type { Survey, Surveyor } from '../format.js';
import { type ByteRange, expectedByteCount, type OnRange, type TextSource } from './source.js';

/** Up to this size a survey takes less time than starting a worker. */
const MAX_SMALL_FILE_BYTES = 4 << 20;

export const surveyorFor = <T>(
  source: TextSource,
  surveyHere: (survey: Survey) => Promise<T>,
  surveyOnWorker: Surveyor,
) => (expectedByteCount(source) <= MAX_SMALL_FILE_BYTES ? surveyHere : (surveyOnWorker as typeof surveyHere));

/** Enough to occupy the workers for a while, and few enough not to delay an error. */
const MAX_EARLY_SURVEYS = 16;

/** Finding the ranges takes a pass over the file, so the first surveys start during it. None outlasts a failure. */
export async function surveyRanges<T>(
  findRanges: (onRange: OnRange) => Promise<ByteRange[]>,
  survey: (range: ByteRange) => Promise<T>,
): Promise<T[]> {
  const early = new Map<number, Promise<T>>();
  try {
    const ranges = await findRanges((range) => {
      if (early.size === MAX_EARLY_SURVEYS) return;
      const findings = survey(range);
      // Its failure is thrown below, in the order of the file.
      findings.catch(() => {});
      early.set(range.start, findings);
    });
    return await mapOverlapping(ranges, (range) => early.get(range.start) ?? survey(range));
  } finally {
    await Promise.allSettled(early.values());
  }
}
