// Waiting without holding up the event loop, or for too long.
import { setImmediate, setTimeout as sleep } from 'node:timers/promises';

const MAX_BUSY_MS = 10;

/** For a long loop on the calling thread. Awaiting the function that it gives lets the event loop turn when that is due. */
export function pauser(maxBusyMs = MAX_BUSY_MS): () => Promise<void> {
  let pausedAt = performance.now();
  return async () => {
    if (performance.now() - pausedAt < maxBusyMs) return;
    // After a callback of I/O, the first of these comes before the timers have had their turn.
    await setImmediate();
    await setImmediate();
    pausedAt = performance.now();
  };
}

/** Waits for `work`, but for no longer than this. */
export async function settledOrLate(work: Promise<unknown>, maxMs: number): Promise<void> {
  const timer = new AbortController();
  await Promise.race([work, sleep(maxMs, undefined, { signal: timer.signal })]).finally(() => timer.abort());
}
