// histogram_numeric.

import { tabulate } from '../../columnar/allocator.js';
import { listVector, numberVector, structVector } from '../../columnar/vector.js';
import { approximated } from '../../columnar/words.js';
import type { DataType } from '../../core/types.js';
import { arrayType, DOUBLE, field, INT, structType } from '../../core/types.js';
import { MAX_INT } from '../../core/values.js';
import { checkBetween, constantOf } from '../constants.js';
import { defineAggregate } from '../definition.js';
import { defineFinisher } from './finishing.js';
import { defineFolding, folding } from './folds.js';
import { Histogram } from './histogram.js';
import { asMagnitude, emptyLists, fromDouble, fromDoubles, MAGNITUDE } from './magnitudes.js';

const binsType = (type: DataType) => arrayType(structType([field('x', type), field('y', DOUBLE)]));

/** The center and the height of each bin, in turn. */
export const histogramBins = defineFolding('$histogram_bins', (binCount) => new Histogram(binCount));

/** The second argument carries the type of the centers. */
export const histogramOfBins = defineFinisher({
  name: '$histogram',
  returns: ([, { type }]) => binsType(type),
  neverFails: true,
  bind:
    ({ args }) =>
    ({ offsets, elements, length }) => {
      const { values } = approximated(elements);
      const centers = tabulate(Float64Array, values.length / 2, (bin) => values[bin * 2]);
      const heights = tabulate(Float64Array, centers.length, (bin) => values[bin * 2 + 1]);
      return listVector(
        tabulate(Int32Array, length + 1, (row) => offsets[row] / 2),
        structVector(centers.length, [fromDoubles(centers, null, args[1].type), numberVector(heights)]),
        emptyLists(offsets),
      );
    },
});

export const histogramNumeric = defineAggregate({
  name: 'histogram_numeric',
  doc: 'An approximate histogram with at most that many bins of uneven width, each as its center `x` and its height `y`.',
  params: [MAGNITUDE, INT],
  returns([{ type }, binCount]) {
    checkBetween(constantOf(binCount, 'The number of bins'), 2, MAX_INT, 'The number of bins');
    return binsType(type);
  },
  dependsOnOrder: true,
  bind:
    ({ args: [{ type }, binCount] }) =>
    () =>
      folding(new Histogram(binCount.constant as number), type, (bins) =>
        Array.from({ length: bins.length / 2 }, (_, bin) => [fromDouble(bins[bin * 2], type), bins[bin * 2 + 1]]),
      ),
  decompose: ([value, binCount], build) =>
    build.call(
      '$histogram',
      build.call('$histogram_bins', asMagnitude(value, build), binCount),
      build.literal(null, build.describe(value).type),
    ),
  examples: { 'histogram_numeric(x, 2) FROM VALUES 1, 3, 20 AS t(x)': '[{2, 2.0}, {20, 1.0}]' },
});
