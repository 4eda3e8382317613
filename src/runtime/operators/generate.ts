// Expand and Generate, which make several rows of one and keep them together.
import { arena, withScratch } from '../../columnar/allocator.js';
import { concat, concatFlat } from '../../columnar/concat.js';
import { flatten, gather, sequence } from '../../columnar/select.js';
import { vectorOf } from '../../columnar/values.js';
import {
  type ListVector,
  numberVector,
  type StructVector,
  storedChildTypes,
  type Vector,
} from '../../columnar/vector.js';
import type { Column } from '../../logical/expression.js';
import type { ExpandExec, GenerateExec } from '../../physical/plan.js';
import { projectionOf } from '../kernels/expression.js';
import type { Step, TaskContext } from '../pipeline/task-context.js';
import { emitInBatches } from './emit.js';

export function expandStep(
  { columns, projections, isUnordered }: ExpandExec,
  input: readonly Column[],
  next: Step,
  task: TaskContext,
): Step {
  const variants = columns.map((_, i) =>
    projectionOf(
      projections.map((exprs) => exprs[i]),
      input,
      task,
    ),
  );
  const count = projections.length;
  return {
    push(batch) {
      if (count === 1 || isUnordered) {
        const values = variants.map((variantsOf) => variantsOf(batch));
        return projections.every((_, i) =>
          withScratch(() =>
            next.push({ rowCount: batch.rowCount, columns: [...batch.columns, ...values.map((each) => each[i])] }),
          ),
        );
      }
      const rowCount = batch.rowCount * count;
      const rows = new Int32Array(rowCount).map((_, i) => i / count);
      const picks = rows.map((row, i) => (i % count) * batch.rowCount + row);
      const added = gather(
        variants.map((variantsOf) => concat(variantsOf(batch))),
        picks,
        arena,
      );
      return emitInBatches({ rowCount, columns: [...gather(batch.columns, rows, arena), ...added] }, next, task);
    },
    finish: () => next.finish(),
  };
}

/** For each row that comes out: its input row, and its position in that row's list, or -1 if that has none. */
function unrolled({ length, offsets, nulls }: ListVector, isOuter: boolean): [rows: Int32Array, positions: Int32Array] {
  const sizeOf = (row: number) => (nulls?.[row] ? 0 : offsets[row + 1] - offsets[row]);
  let total = 0;
  for (let row = 0; row < length; row++) total += sizeOf(row) || Number(isOuter);
  const [rows, positions] = [arena.allocate(Int32Array, total), arena.allocate(Int32Array, total).fill(-1)];
  for (let row = 0, at = 0; row < length; row++) {
    const size = sizeOf(row);
    if (size === 0 && isOuter) rows[at++] = row;
    for (let position = 0; position < size; position++, at++) {
      rows[at] = row;
      positions[at] = position;
    }
  }
  return [rows, positions];
}

/** The given rows of a vector, with NULL where `isNull` says so. */
function pickOrNull(
  vector: Vector,
  { type }: Pick<Column, 'type'>,
  rows: Int32Array,
  isNull: Uint8Array | null,
): Vector {
  if (!isNull) return gather([vector], rows, arena)[0];
  const present = rows.filter((_, i) => !isNull[i]);
  const values = concatFlat([gather([vector], present, arena)[0], vectorOf([null], type)]);
  let taken = 0;
  return gather(
    [values],
    rows.map((_, i) => (isNull[i] ? present.length : taken++)),
    arena,
  )[0];
}

export function generateStep(
  { source, shape, columns }: GenerateExec,
  input: readonly Column[],
  next: Step,
  task: TaskContext,
): Step {
  const sourceOf = projectionOf([source], input, task);
  const [type] = storedChildTypes(source.type);
  const fieldColumns = columns.slice(Number(shape.hasPosition));
  const unpacked = (elements: Vector): Vector[] => {
    const { length, fields, nulls } = flatten(elements, arena) as StructVector;
    return fields.map((field, i) => pickOrNull(field, fieldColumns[i], sequence(0, length, arena), nulls));
  };
  return {
    push(batch) {
      const list = flatten(sourceOf(batch)[0], arena) as ListVector;
      const [rows, positions] = unrolled(list, shape.isOuter);
      const isMissing = positions.includes(-1) ? Uint8Array.from(positions, (position) => Number(position < 0)) : null;
      const elements = pickOrNull(
        list.elements,
        { type },
        rows.map((row, i) => list.offsets[row] + positions[i]),
        isMissing,
      );
      const added = [
        ...(shape.hasPosition ? [numberVector(positions, isMissing)] : []),
        ...(shape.unpacks ? unpacked(elements) : [elements]),
      ];
      return emitInBatches(
        { rowCount: rows.length, columns: [...gather(batch.columns, rows, arena), ...added] },
        next,
        task,
      );
    },
    finish: () => next.finish(),
  };
}
