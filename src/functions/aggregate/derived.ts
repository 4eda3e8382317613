// Variants of SUM and AVG.
import type { Value } from '../../core/values.js';
import { ANSI_INTERVAL, NUMERIC } from '../coercion.js';
import { type AggregateFunction, type AggregateOverload, defineAggregate } from '../definition.js';
import { orNull } from '../operators/try.js';
import { resultType } from '../overloads.js';
import { avg, sum } from './basic.js';

const attempt = ({ name, overloads }: AggregateFunction, examples: Record<string, string>) =>
  defineAggregate({
    name: `try_${name}`,
    doc: `Like \`${name}\`, but NULL on overflow.`,
    overloads: overloads.map(({ params, returns, bind }) => ({
      params,
      returns,
      bind(call) {
        const create = bind(call);
        return () => {
          const { add, result } = create();
          return { add, result: orNull(result) };
        };
      },
    })),
    examples,
  });

export const tryAggregates = [
  attempt(sum, { 'try_sum(x) FROM VALUES 9223372036854775807, 1 AS t(x)': 'NULL' }),
  attempt(avg, { 'try_avg(x) FROM VALUES 1, 4 AS t(x)': '2.5' }),
];

/** The mean of the argument at `position`, over the rows in which the other is not NULL either. */
const pairedMean = (mean: AggregateOverload, position: number): AggregateOverload => ({
  params: position === 0 ? [mean.params[0], NUMERIC] : [NUMERIC, mean.params[0]],
  returns: (args) => resultType(mean, [args[position]]),
  bind(call) {
    const create = mean.bind({ ...call, args: [call.args[position]] });
    return () => {
      const { add, result } = create();
      return { add: (...pair: Value[]) => add(pair[position] as never), result };
    };
  },
});

export const pairedMeans = ['y', 'x'].map((variable, position) =>
  defineAggregate({
    name: `regr_avg${variable}`,
    doc: `The mean of \`${variable}\` over the rows in which neither \`y\` nor \`x\` is NULL.`,
    overloads: avg.overloads
      .filter(({ params }) => params[0] !== ANSI_INTERVAL)
      .map((mean) => pairedMean(mean, position)),
    examples: { [`regr_avg${variable}(y, x) FROM VALUES (1, 1), (4, 4), (NULL, 9), (9, NULL) AS t(y, x)`]: '2.5' },
  }),
);
