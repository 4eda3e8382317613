// Functions of a row's place in its partition.
import { arena, scratch, tabulate } from '../../columnar/allocator.js';
import { sequence } from '../../columnar/select.js';
import { inSlices } from '../../columnar/slices.js';
import type { Vector } from '../../columnar/vector.js';
import { numberVector } from '../../columnar/vector.js';
import { DOUBLE, INT } from '../../core/types.js';
import { ANY } from '../coercion.js';
import { positiveConstant } from '../constants.js';
import type { RowRanges } from '../definition.js';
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

function subtractStarts(
  start: number,
  end: number,
  _: number,
  places: Int32Array,
  starts: Int32Array,
  ranks: Int32Array,
) {
  for (let row = start; row < end; row++) ranks[row] = places[row] - starts[row] + 1;
  return 0;
}

/** How far into its partition each of `places` is, from 1. */
function ranksOf(places: Int32Array, { starts }: RowRanges): Vector {
  const ranks = arena.allocate(Int32Array, starts.length);
  inSlices(subtractStarts, ranks.length, places, starts, ranks);
  return numberVector(ranks);
}

export const rowNumber = defineWindow({
  ...RANKING,
  name: 'row_number',
  doc: 'The number of the row in its partition, from 1.',
  compute: ({ partitions, rowCount }) => ranksOf(sequence(0, rowCount, scratch), partitions),
  examples: example('row_number()', '3'),
});

export const rank = defineWindow({
  ...RANKING,
  ...IGNORED_ARGUMENTS,
  name: 'rank',
  doc: 'One more than the rows that sort before this one, so ties leave gaps.',
  display: () => 'RANK()',
  compute: ({ partitions, peers }) => ranksOf(peers().starts, partitions),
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
  compute({ rowCount, partitions: { starts, ends }, peers }) {
    const firstPeers = peers().starts;
    const shareOf = (row: number) => (firstPeers[row] - starts[row]) / Math.max(1, ends[row] - starts[row] - 1);
    return numberVector(tabulate(Float64Array, rowCount, shareOf));
  },
  examples: example('percent_rank()', '0.5'),
});

export const cumeDist = defineWindow({
  name: 'cume_dist',
  frame: () => [Number.NEGATIVE_INFINITY, 0, 'range'],
  doc: "The share of the partition's rows that do not sort after this one.",
  params: [],
  returns: DOUBLE,
  nullable: 'never',
  compute({ rowCount, partitions: { starts, ends }, peers }) {
    const peerEnds = peers().ends;
    return numberVector(
      tabulate(Float64Array, rowCount, (row) => (peerEnds[row] - starts[row]) / (ends[row] - starts[row])),
    );
  },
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
    const bucketOf = (row: number) => {
      const start = starts[row];
      const size = Math.floor((ends[row] - start) / buckets);
      const larger = (ends[row] - start) % buckets;
      const index = row - start;
      return 1 + Math.floor(index < larger * (size + 1) ? index / (size + 1) : (index - larger) / size);
    };
    return numberVector(tabulate(Int32Array, starts.length, bucketOf));
  },
  examples: example('ntile(3)', '2'),
});
