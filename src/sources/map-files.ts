const FILES_AT_ONCE = 16;

/** Overlaps the waiting for remote files. No work is still running when it fails. */
export async function mapFiles<F, T>(files: readonly F[], work: (file: F) => Promise<T>): Promise<T[]> {
  const results: T[] = [];
  for (let start = 0; start < files.length; start += FILES_AT_ONCE) {
    const outcomes = await Promise.allSettled(files.slice(start, start + FILES_AT_ONCE).map(work));
    for (const outcome of outcomes) {
      if (outcome.status === 'rejected') throw outcome.reason;
      results.push(outcome.value);
    }
  }
  return results;
}
