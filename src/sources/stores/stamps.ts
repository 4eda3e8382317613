// Telling versions of a local file apart by its size and times.
import * as fs from 'node:fs';

/** File times advance in ticks, and a second change within the tick of the first would leave them as they were. */
const FINE_TICK_MS = 12;
const COARSE_TICK_MS = 2000;

/** Undefined only if nothing is at the path. Any other failure throws. */
export const stat = (path: string) => fs.statSync(path, { bigint: true, throwIfNoEntry: false });

export const stampOf = ({ ino, size, mtimeNs, ctimeNs }: fs.BigIntStats) => `${ino}:${size}:${mtimeNs}:${ctimeNs}`;

/** A version is a stamp, perhaps with more words after it. */
export const stampIn = (version: string) => version.split(' ')[0];

const tickMsOf = (timeNs: bigint) => (timeNs % 1_000_000_000n === 0n ? COARSE_TICK_MS : FINE_TICK_MS);
export const toMs = (timeNs: bigint) => Number(timeNs / 1_000_000n);

/** Whether a file's time was certainly set before the clock showed `clockMs`. */
export const isBefore = (timeNs: bigint, clockMs: number) => toMs(timeNs) + tickMsOf(timeNs) <= clockMs;

/** How long to wait until any further change to a file must alter its time, which is now `timeNs`. */
export function untrustedMs(timeNs: bigint): number {
  const tickMs = tickMsOf(timeNs);
  const ageMs = Date.now() - toMs(timeNs);
  return Math.abs(ageMs) < tickMs ? tickMs - Math.max(ageMs, 0) : 0;
}
