// Functions of a row's place in its partition.
import { tabulate } from '../../columnar/allocator.js';
import { numberVector } from '../../columnar/vector.js';
import { DOUBLE, INT } from '../../core/types.js';
import { ANY } from '../coercion.js';
import { positiveConstant } from '../constants.js';
import { defineWindow } from '../definition.js';
import { exactly } from '../parameters.js';

const RANKING = {
  params: [],
  returns: INT,
  nullable: 'never',
  frame: () => [Number.NEGATIVE_INFINITY, 0] as const,
} as const;
/** Spark accepts arguments, and ranks by the window's order all the same. */
const IGNORED_ARGUMENTS = { rest: ANY };
const example = (call: string, result: string) => ({
  [`${call} OVER (ORDER BY x) FROM VALUES 10, 10, 20, 30, 40 AS t(x) ORDER BY x LIMIT 1 OFFSET 2`]: result,
});

export const rowNumber = defineWindow({
  ...RANKING,
  name: 'row_number',
  doc: 'The number of the row in its partition, from 1.',
  compute: ({ partitions: { starts } }) =>
    numberVector(tabulate(Int32Array, starts.length, (row) => row - starts[row] + 1)),
  examples: example('row_number()', '3'),
});

export const rank = defineWindow({
  ...RANKING,
  ...IGNORED_ARGUMENTS,
  name: 'rank',
  doc: 'One more than the rows that sort before this one, so ties leave gaps.',
  display: () => 'RANK()',
  compute: ({ partitions, peers }) =>
    numberVector(
      tabulate(Int32Array, partitions.starts.length, (row) => peers().starts[row] - partitions.starts[row] + 1),
    ),
  examples: example('rank()', '3'),
});

export const denseRank = defineWindow({
  ...RANKING,
  ...IGNORED_ARGUMENTS,
  name: 'dense_rank',
  doc: 'The rank of the row, without gaps after ties.',
  display: () => 'DENSE_RANK()',
  compute({ rowCount, partitions, peers }) {
    const ranks = new Int32Array(rowCount);
    const { starts } = peers();
    for (let row = 0; row < rowCount; row++)
      ranks[row] = partitions.starts[row] === row ? 1 : ranks[row - 1] + Number(starts[row] === row);
    return numberVector(ranks);
  },
  examples: example('dense_rank()', '2'),
});

export const percentRank = defineWindow({
  ...RANKING,
  ...IGNORED_ARGUMENTS,
  name: 'percent_rank',
  doc: "The share of the partition's other rows that sort before this one.",
  display: () => 'PERCENT_RANK()',
  returns: DOUBLE,
  compute: ({ partitions: { starts, ends }, peers }) =>
    numberVector(
      new Float64Array(peers().starts).map(
        (start, row) => (start - starts[row]) / Math.max(1, ends[row] - starts[row] - 1),
      ),
    ),
  examples: example('percent_rank()', '0.5'),
});

export const cumeDist = defineWindow({
  name: 'cume_dist',
  frame: () => [Number.NEGATIVE_INFINITY, 0, 'range'],
  doc: "The share of the partition's rows that do not sort after this one.",
  params: [],
  returns: DOUBLE,
  nullable: 'never',
  compute: ({ partitions: { starts, ends }, peers }) =>
    numberVector(new Float64Array(peers().ends).map((end, row) => (end - starts[row]) / (ends[row] - starts[row]))),
  examples: example('cume_dist()', '0.6'),
});

export const ntile = defineWindow({
  ...RANKING,
  name: 'ntile',
  doc: 'Cuts the partition into that many buckets, the larger ones first, and gives the number of the one with this row.',
  params: [exactly(INT)],
  optional: 1,
  returns([buckets]) {
    if (buckets) positiveConstant(buckets, 'The number of buckets');
    return INT;
  },
  display: ([buckets = '1']) => `ntile(${buckets})`,
  compute({ partitions: { starts, ends } }, _, { args }) {
    const buckets = Number(args[0]?.constant ?? 1);
    const bucketOf = (start: number, row: number) => {
      const size = Math.floor((ends[row] - start) / buckets);
      const larger = (ends[row] - start) % buckets;
      const index = row - start;
      return 1 + Math.floor(index < larger * (size + 1) ? index / (size + 1) : (index - larger) / size);
    };
    return numberVector(starts.map(bucketOf));
  },
  examples: example('ntile(3)', '2'),
});
