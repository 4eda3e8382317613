import { arena } from '../../columnar/allocator.js';
import { slice } from '../../columnar/select.js';
import { inSlices } from '../../columnar/slices.js';
import { INT } from '../../core/types.js';
import { ANY, canPassAs, widerType } from '../coercion.js';
import { constantOf, positiveConstant } from '../constants.js';
import type { RowRanges } from '../definition.js';
import { type Argument, defineWindow } from '../definition.js';
import type { CountedRows } from './picks.js';
import { countedRows, pickInFrames, pickOrElse } from './picks.js';

/** A row that has none at that offset picks a fallback, which follow the rows. With a `step` of 0 there is one for all. */
function pickShifted(
  start: number,
  end: number,
  _: number,
  { starts, ends }: RowRanges,
  { rows, before }: CountedRows,
  offset: number,
  step: number,
  picked: Int32Array,
): number {
  for (let row = start; row < end; row++) {
    const index = offset > 0 ? before[row + 1] + offset - 1 : before[row] + offset;
    picked[row] = index >= before[starts[row]] && index < before[ends[row]] ? rows[index] : picked.length + row * step;
  }
  return 0;
}

function shifting(name: string, direction: 1 | -1, doc: string, example: string) {
  const offsetOf = (args: readonly Argument[]) =>
    direction * (args[1] ? constantOf<number>(args[1], `The offset of \`${name}\``) : 1) || 0;
  return defineWindow({
    name,
    doc,
    params: [ANY, INT, ANY],
    optional: 2,
    coerce([{ type }, ...others]) {
      const fallback = others[1]?.type ?? type;
      if (type.kind === 'void') return [fallback, INT, fallback].slice(0, others.length + 1);
      return canPassAs(fallback, type) || widerType(fallback, type)
        ? [type, INT, type].slice(0, others.length + 1)
        : undefined;
    },
    returns: ([{ type }]) => type,
    nullable: ([value, , fallback]) => value.nullable || !fallback || fallback.nullable,
    mayIgnoreNulls: true,
    frame: (args) => [offsetOf(args), offsetOf(args)],
    display: ([value, offset = '1', fallback = 'NULL']) => `${name}(${value}, ${offset}, ${fallback})`,
    compute({ rowCount, partitions }, [values, , given], { args, type, ignoreNulls }) {
      const offset = offsetOf(args);
      const counted = countedRows(values, ignoreNulls && offset !== 0);
      const varies = given !== undefined && args[2].constant === undefined;
      const picked = arena.allocate(Int32Array, rowCount);
      inSlices(pickShifted, rowCount, partitions, counted, offset, Number(varies), picked);
      return pickOrElse(values, picked, type, varies ? given : given && slice(given, 0, 1));
    },
    examples: { [`${name}(x, 1, 0) OVER (ORDER BY x) FROM VALUES 4, 5 AS t(x) ORDER BY x LIMIT 1`]: example },
  });
}

export const lag = shifting(
  'lag',
  -1,
  'The value that many rows back, 1 by default, or the third argument if there is no such row.',
  '0',
);
export const lead = shifting(
  'lead',
  1,
  'The value that many rows on, 1 by default, or the third argument if there is no such row.',
  '5',
);

export const nthValue = defineWindow({
  name: 'nth_value',
  doc: 'The value in that row of the frame, counted from 1, or NULL if the frame is shorter.',
  params: [ANY, INT],
  returns([{ type }, position]) {
    positiveConstant(position, 'The position of `nth_value`');
    return type;
  },
  mayIgnoreNulls: true,
  compute: ({ frames }, [values], { args, type, ignoreNulls }) =>
    pickInFrames(frames(), values, type, Number(args[1].constant) - 1, ignoreNulls),
  examples: { 'nth_value(x, 2) OVER (ORDER BY x) FROM VALUES 4, 5, 6 AS t(x) ORDER BY x DESC LIMIT 1': '5' },
});
