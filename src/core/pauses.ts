import { setImmediate } from 'node:timers/promises';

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
