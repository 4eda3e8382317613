// A time without a date is read as today's, so a value that this thread computes may be right only until midnight.
// Whoever keeps such values asks here afterwards.

const watchers = new Set<{ expiresAt: number }>();

export function expireAt(epochMs: number): void {
  for (const watcher of watchers) watcher.expiresAt = Math.min(watcher.expiresAt, epochMs);
}

/** `work` can read, at any point, when what has been computed on this thread since it began runs out. */
export async function watchingExpiry<T>(
  inherited: number,
  work: (watcher: Readonly<{ expiresAt: number }>) => Promise<T>,
): Promise<T> {
  const watcher = { expiresAt: inherited };
  watchers.add(watcher);
  try {
    return await work(watcher);
  } finally {
    watchers.delete(watcher);
  }
}
