// The scalar functions that turn the state of an aggregate into its result.
import { withScratch } from '../../columnar/allocator.js';
import { unlessEmpty } from '../../columnar/null-flags.js';
import { tightLists } from '../../columnar/select.js';
import { readerOf, vectorOf } from '../../columnar/values.js';
import type { ListVector, Vector } from '../../columnar/vector.js';
import type { Value } from '../../core/values.js';
import { ANY, ANY_ARRAY } from '../coercion.js';
import { type BoundCall, defineScalar, type ScalarOverload } from '../definition.js';

type Finisher = Pick<ScalarOverload, 'returns' | 'nullable' | 'neverFails'> &
  Readonly<{
    name: string;
    /** Gets lists as `tightLists` gives them. The arguments after the first are constants. */
    bind(call: BoundCall): (states: ListVector) => Vector;
  }>;

/**
 * For a state that is a list. A NULL list counts as an empty one: it stands for a group without rows, or an outer join
 * has put it there. The function is written for vectors alone, since one state may be long.
 */
export const defineFinisher = ({ bind, ...signature }: Finisher) =>
  defineScalar({
    ...signature,
    params: [ANY_ARRAY],
    rest: ANY,
    seesNulls: true,
    bind(call) {
      const finish = bind(call);
      return (state: Value) =>
        withScratch(() => readerOf(finish(tightLists(vectorOf([state ?? []], call.args[0].type))), call.type)(0));
    },
    bindVector(call) {
      const finish = bind(call);
      return ([states]) => {
        const lists = tightLists(states);
        return unlessEmpty(lists.nulls) ? undefined : finish(lists);
      };
    },
  });
