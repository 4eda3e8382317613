// Moving values of a fixed width between rows.
import { copyInSteps } from './memory';

/** So many ascending rows are tested at once for whether they follow each other. */
export const RUN_LENGTH: u32 = 64;

export function isRun(rows: usize, length: u32): bool {
  return load<u32>(rows + (length - 1) * 4) - load<u32>(rows) === length - 1;
}

function gatherValues<Value, Row>(source: usize, rows: usize, count: u32, target: usize): void {
  const end = rows + count * sizeof<Row>();
  let to = target;
  for (let at = rows; at < end; at += sizeof<Row>()) {
    store<Value>(to, load<Value>(source + usize(load<Row>(at)) * sizeof<Value>()));
    to += sizeof<Value>();
  }
}

function gatherBy<Row>(source: usize, width: u32, rows: usize, count: u32, target: usize): void {
  if (width === 1) gatherValues<u8, Row>(source, rows, count, target);
  else if (width === 2) gatherValues<u16, Row>(source, rows, count, target);
  else if (width === 4) gatherValues<u32, Row>(source, rows, count, target);
  else if (width === 8) gatherValues<u64, Row>(source, rows, count, target);
  else
    for (let i: u32 = 0; i < count; i++)
      copyInSteps(target + i * width, source + usize(load<Row>(rows + i * sizeof<Row>())) * width, width);
}

/** Value i of the target becomes value `rows[i]` of the source. */
export function gather(source: usize, width: u32, rows: usize, rowWidth: u32, count: u32, target: usize): void {
  if (rowWidth === 1) gatherBy<u8>(source, width, rows, count, target);
  else if (rowWidth === 2) gatherBy<u16>(source, width, rows, count, target);
  else gatherBy<u32>(source, width, rows, count, target);
}

/** The same for 32-bit rows that ascend. Where few are left out, as deleted ones are, most are copied in runs. */
export function gatherAscending(source: usize, width: u32, rows: usize, count: u32, target: usize): void {
  for (let i: u32 = 0; i < count; i += RUN_LENGTH) {
    const length = min(RUN_LENGTH, count - i);
    const here = rows + i * 4;
    if (isRun(here, length)) copyInSteps(target + i * width, source + load<u32>(here) * width, length * width);
    else gatherBy<u32>(source, width, here, length, target + i * width);
  }
}

function spreadValues<Value>(source: usize, nulls: usize, count: u32, filler: Value, target: usize): void {
  let from = source;
  for (let i: u32 = 0; i < count; i++) {
    // V8 would make a branch of `select`, which NULLs at random places make slow.
    const isPresent = 1 - u32(load<u8>(nulls + i));
    const mask = (0 - i64(isPresent)) as Value;
    store<Value>(target + i * sizeof<Value>(), filler ^ ((filler ^ load<Value>(from)) & mask));
    from += isPresent * sizeof<Value>();
  }
}

function spreadWide(source: usize, nulls: usize, count: u32, target: usize): void {
  let from = source;
  for (let i: u32 = 0; i < count; i++) {
    const mask = i32(load<u8>(nulls + i)) - 1;
    v128.store(target + i * 16, v128.and(v128.load(from), i32x4.splat(mask)));
    from += mask & 16;
  }
}

/** Deals the source's values out to the rows that are not NULL. The others get `filler`, or 0 if they are wide. */
export function spread(source: usize, width: u32, nulls: usize, count: u32, filler: u32, target: usize): void {
  if (width === 1) spreadValues<u8>(source, nulls, count, u8(filler), target);
  else if (width === 2) spreadValues<u16>(source, nulls, count, u16(filler), target);
  else if (width === 4) spreadValues<u32>(source, nulls, count, filler, target);
  else if (width === 8) spreadValues<u64>(source, nulls, count, filler, target);
  else spreadWide(source, nulls, count, target);
}

/** For 32-bit integers. It may write up to three too many. */
export function addToAll(source: usize, count: u32, addend: i32, target: usize): void {
  const addends = i32x4.splat(addend);
  for (let at: usize = 0; at < count * 4; at += 16) v128.store(target + at, i32x4.add(v128.load(source + at), addends));
}
