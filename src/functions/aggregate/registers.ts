// A sparse array of small numbers, each of which only ever rises. It is the state of sketches and of bitmaps.
// A mark is the number of a register times RANKS, plus a rank of at least 1. The state has one for each register in use.
import { arrayType, BIGINT, INT } from '../../core/types.js';
import { type Accumulator, defineAggregate } from '../definition.js';

export const RANKS = 64;

const MARKS = arrayType(BIGINT, false);

function raising(): Accumulator {
  const greatest = new Map<bigint, bigint>();
  return {
    add(marks: bigint | readonly bigint[]) {
      for (const mark of [marks].flat()) {
        const register = mark / BigInt(RANKS);
        if (mark > (greatest.get(register) ?? 0n)) greatest.set(register, mark);
      }
    },
    result: () => [...greatest.values()],
  };
}

/** The second argument is the count of registers. */
const REGISTERS = {
  rollup: '$merge_registers',
  ignoresDuplicates: true,
  returns: MARKS,
  nullable: 'never',
  bind: () => raising,
} as const;

export const registers = defineAggregate({ name: '$registers', params: [BIGINT, INT], ...REGISTERS });
export const mergeRegisters = defineAggregate({ name: '$merge_registers', params: [MARKS, INT], ...REGISTERS });
