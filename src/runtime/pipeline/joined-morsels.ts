// Several morsels as one, so that one task reads them all and no exchange has to bring their rows together.

import type { HeldInput } from '../scheduler/task.js';
import type { Morsel, OpenMorsel } from './pipeline.js';
import { rowCountOf, weightOf } from './pipeline.js';

/** None of them may be a file's split, or be cut. */
export function asOneMorsel(morsels: readonly Morsel[]): Morsel {
  async function open(): Promise<OpenMorsel> {
    const opened: OpenMorsel[] = [];
    const release = () => {
      for (const each of opened) each.release?.();
    };
    try {
      for (const morsel of morsels) opened.push(await morsel.open());
    } catch (error) {
      release();
      throw error;
    }
    return {
      input: { kind: 'several', inputs: opened.map(({ input }) => input as HeldInput) },
      release,
      onDone() {
        for (const each of opened) each.onDone?.();
      },
      recover: (error) => opened.some((each) => each.recover?.(error)),
    };
  }
  return {
    partition: 0,
    rowCount: rowCountOf(morsels),
    weight: morsels.reduce((sum, morsel) => sum + weightOf(morsel), 0),
    isInMemory: morsels.every(({ isInMemory }) => isInMemory),
    open,
    onFailed(error) {
      for (const morsel of morsels) morsel.onFailed?.(error);
    },
  };
}
