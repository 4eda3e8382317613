// Greenwald and Khanna's summary of a stream of numbers (SIGMOD 2001), fed in sorted batches of Spark's sizes.

/** `gap` is the least distance in rank from the sample before; the true one may be up to `slack` more. */
type Sample = Readonly<{ value: number; gap: number; slack: number }>;

const BATCH_SIZE = 50_000;

export class QuantileSummary {
  #samples: readonly Sample[] = [];
  #pending: number[] = [];
  #count = 0;

  constructor(private readonly relativeError: number) {}

  add(value: number): void {
    if (this.#pending.push(value) < BATCH_SIZE) return;
    this.#samples = this.#compressed(this.#merged());
    this.#count += BATCH_SIZE;
    this.#pending = [];
  }

  /** Gives the value at a fraction of the numbers so far, of which there is at least one. */
  quantiles(): (fraction: number) => number {
    const samples = this.#compressed(this.#merged());
    const count = this.#count + this.#pending.length;
    const tolerance = Math.floor(samples.reduce((most, { gap, slack }) => Math.max(most, gap + slack), 0) / 2);
    return (fraction) => {
      if (fraction <= this.relativeError) return samples[0].value;
      const rank = Math.ceil(fraction * count);
      let least = 0;
      const found = samples.find(({ gap, slack }) => {
        least += gap;
        return least + slack - tolerance <= rank && rank <= least + tolerance;
      });
      return (found && fraction < 1 - this.relativeError ? found : samples.at(-1)!).value;
    };
  }

  #merged(): Sample[] {
    const old = this.#samples;
    const merged: Sample[] = [];
    let next = 0;
    Float64Array.from(this.#pending)
      .sort()
      .forEach((value, i, all) => {
        while (next < old.length && old[next].value <= value) merged.push(old[next++]);
        const isExtreme = merged.length === 0 || (next === old.length && i === all.length - 1);
        merged.push({
          value,
          gap: 1,
          slack: isExtreme ? 0 : Math.floor(2 * this.relativeError * (this.#count + i + 1)),
        });
      });
    return merged.concat(old.slice(next));
  }

  /** Folds each sample but the least into its successor, where the error allows it. */
  #compressed(samples: readonly Sample[]): Sample[] {
    const limit = 2 * this.relativeError * (this.#count + this.#pending.length);
    const kept: Sample[] = [];
    for (let i = samples.length - 1; i >= 0; i--) {
      const after = kept.at(-1);
      if (after && i > 0 && samples[i].gap + after.gap + after.slack < limit)
        kept[kept.length - 1] = { ...after, gap: after.gap + samples[i].gap };
      else kept.push(samples[i]);
    }
    return kept.reverse();
  }
}
