const USUAL_LIMIT = 16;

/**
 * Runs `work` on up to `limit` items at a time, so that their waiting overlaps. After a failure it starts no more, waits
 * for those that are running, and throws the error of the earliest item that failed.
 */
export async function mapOverlapping<I, T>(
  items: readonly I[],
  work: (item: I, index: number) => Promise<T>,
  limit = USUAL_LIMIT,
): Promise<T[]> {
  if (items.length <= 1) return items.length === 0 ? [] : [await work(items[0], 0)];
  const results = new Array<T>(items.length);
  let nextIndex = 0;
  let failure: Readonly<{ index: number; error: unknown }> | undefined;
  const takeItems = async () => {
    while (nextIndex < items.length && !failure) await runItem(nextIndex++);
  };
  const runItem = async (index: number) => {
    try {
      results[index] = await work(items[index], index);
    } catch (error) {
      if (!failure || index < failure.index) failure = { index, error };
    }
  };
  await Promise.all(items.slice(0, limit).map(takeItems));
  if (failure) throw failure.error;
  return results;
}
