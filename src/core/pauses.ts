// Waiting without holding up the event loop, or for too long.
import { setImmediate, setTimeout as sleep } from 'node:timers/promises';

const MAX_BUSY_MS = 10;

/** For a long loop on the calling thread. Awaiting the function that it gives lets the event loop turn when that is due. */
export function pauser(): () => Promise<void> {
  let pausedAt = performance.now();
  return async () => {
    if (performance.now() - pausedAt < MAX_BUSY_MS) return;
    await setImmediate();
    pausedAt = performance.now();
  };
}

/** Waits for `work`, but for no longer than this. */
export async function settledOrLate(work: Promise<unknown>, maxMs: number): Promise<void> {
  const timer = new AbortController();
  await Promise.race([work, sleep(maxMs, undefined, { signal: timer.signal })]).finally(() => timer.abort());
}
