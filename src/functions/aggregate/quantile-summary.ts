// Greenwald and Khanna's summary of a stream of numbers (SIGMOD 2001), fed in sorted batches of Spark's sizes.
// A sample is three numbers: a value, its gap and its slack. The gap is the least distance in rank from the sample
// before, and the true distance may be greater by up to the slack.

import { grown } from '../../columnar/allocator.js';
import type { NumberLane } from '../../columnar/vector.js';
import type { Fold } from './folds.js';
import { sortDoubles } from './sort-doubles.js';

const BATCH_SIZE = 50_000;
const GAP = 1;
const SLACK = 2;
const SAMPLE = 3;

/** All summaries of a thread merge their batches here. */
let merged = new Float64Array(0);

export class QuantileSummary implements Fold {
  #samples = new Float64Array(0);
  /** How many numbers the samples stand for. */
  #count = 0;
  #pending = new Float64Array(0);
  #pendingCount = 0;
  readonly #relativeError: number;

  constructor(accuracy: number) {
    this.#relativeError = 1 / accuracy;
  }

  get byteSize(): number {
    return this.#samples.byteLength + this.#pending.byteLength;
  }

  reset(): void {
    if (this.#count > 0) this.#samples = new Float64Array(0);
    this.#count = 0;
    this.#pendingCount = 0;
  }

  add(values: Float64Array, start: number, end: number): void {
    for (let next = start; next < end; ) {
      const length = Math.min(BATCH_SIZE, this.#pendingCount + end - next);
      if (length > this.#pending.length) this.#pending = grown(this.#pending, length);
      const pending = this.#pending;
      for (let at = this.#pendingCount; at < length; at++) pending[at] = values[next++];
      this.#pendingCount = length;
      if (length < BATCH_SIZE) return;
      this.#samples = this.condensed().slice();
      this.#count += BATCH_SIZE;
      this.#pendingCount = 0;
    }
  }

  condensed(): Float64Array {
    const length = this.#samples.length + this.#pendingCount * SAMPLE;
    if (length > merged.length) merged = new Float64Array(length * 2);
    sortDoubles(this.#pending, this.#pendingCount);
    this.#merge();
    return merged.subarray(compress(length, 2 * this.#relativeError * (this.#count + this.#pendingCount)), length);
  }

  #merge(): void {
    const old = this.#samples;
    const pending = this.#pending;
    let next = 0;
    let length = 0;
    for (let i = 0; i < this.#pendingCount; i++) {
      const value = pending[i];
      for (; next < old.length && old[next] <= value; next += SAMPLE, length += SAMPLE) copySample(old, next, length);
      const isExtreme = length === 0 || (next === old.length && i === this.#pendingCount - 1);
      merged[length] = value;
      merged[length + GAP] = 1;
      merged[length + SLACK] = isExtreme ? 0 : Math.floor(2 * this.#relativeError * (this.#count + i + 1));
      length += SAMPLE;
    }
    for (; next < old.length; next += SAMPLE, length += SAMPLE) copySample(old, next, length);
  }
}

function copySample(samples: Float64Array, from: number, to: number): void {
  merged[to] = samples[from];
  merged[to + GAP] = samples[from + GAP];
  merged[to + SLACK] = samples[from + SLACK];
}

/** Folds each merged sample but the least into its successor, where `limit` allows it. Gives where the rest start. */
function compress(length: number, limit: number): number {
  let first = length;
  for (let at = length - SAMPLE; at >= 0; at -= SAMPLE) {
    if (first < length && at > 0 && merged[at + GAP] + merged[first + GAP] + merged[first + SLACK] < limit)
      merged[first + GAP] += merged[at + GAP];
    else {
      first -= SAMPLE;
      copySample(merged, at, first);
    }
  }
  return first;
}

/** The value at a fraction of the numbers that some samples stand for. There is at least one sample. */
export function quantileOf(
  samples: NumberLane,
  start: number,
  end: number,
  fraction: number,
  accuracy: number,
): number {
  if (fraction <= 1 / accuracy) return samples[start];
  if (fraction >= 1 - 1 / accuracy) return samples[end - SAMPLE];
  let count = 0;
  let widest = 0;
  for (let at = start; at < end; at += SAMPLE) {
    count += samples[at + GAP];
    widest = Math.max(widest, samples[at + GAP] + samples[at + SLACK]);
  }
  const tolerance = Math.floor(widest / 2);
  const rank = Math.ceil(fraction * count);
  let least = 0;
  for (let at = start; at < end; at += SAMPLE) {
    least += samples[at + GAP];
    if (least + samples[at + SLACK] - tolerance <= rank && rank <= least + tolerance) return samples[at];
  }
  return samples[end - SAMPLE];
}
