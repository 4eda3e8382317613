// The rows of a plan that is computed again as a whole after any change, such as a sort.

import { randomBytes } from 'node:crypto';
import type { BoundQuery } from '../../runtime/pipeline/scans.js';
import { EagerRows, type RunBlock } from './eager-rows.js';
import type { Filler } from './filler.js';

/** A block is named by the identity of its rows, its run, its index and the count of blocks in the run. */
const namesOfRun = (identity: string, run: string, count: number) =>
  Array.from({ length: count }, (_, index) => `${identity}.${run}.${index}.${count}`);

export class WholeRows extends EagerRows {
  readonly kind = 'whole';

  /** The plan that a run computes. */
  protected get source(): BoundQuery {
    return this.plan;
  }

  /** An earlier process may have left a run on disk. */
  protected knownNames(): readonly string[] | undefined {
    const [stored] = this.storedNames(this.identity);
    if (!stored) return undefined;
    const [, run, , count] = stored.split('.');
    return namesOfRun(this.identity, run, Number(count));
  }

  protected async planRun(filler: Filler): Promise<RunBlock[]> {
    const sources = await filler.sourcesOf(this.source);
    const names = namesOfRun(this.identity, randomBytes(6).toString('hex'), sources.length);
    return sources.map((source, i) => ({ name: names[i], source }));
  }
}
