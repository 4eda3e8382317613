// Tests a scan's conditions one after another, and decodes each column only for the rows that are still in question.
import { copyArray, withScratch } from '../columnar/allocator.js';
import { gather, pick } from '../columnar/select.js';
import type { Batch, Vector } from '../columnar/vector.js';
import type { LazyBatch, RowChoice, RowTest } from './format.js';

/** The share of rows that a test is assumed to pass before it has run. */
const GUESSED_SHARE = 0.5;
const GUESSED_SHARE_OF_VALUES = 0.1;

/** The share of rows that each test passed of late. It rests on no timing, so two runs of a task take the same steps. */
const passingShares = new WeakMap<RowTest, number>();

const passingShareOf = (test: RowTest) =>
  passingShares.get(test) ?? (test.values || test.texts ? GUESSED_SHARE_OF_VALUES : GUESSED_SHARE);

/** The test that removes the most rows for what it costs. */
function bestOf(tests: ReadonlySet<RowTest>, batch: LazyBatch, decoded: ReadonlyMap<number, Vector>): RowTest {
  const rankOf = (test: RowTest) => {
    const undecoded = test.ordinals.filter((ordinal) => !decoded.has(ordinal));
    const cost = undecoded.reduce((sum, ordinal) => sum + batch.bytesPerRow(ordinal), test.cost);
    return cost / (1.01 - passingShareOf(test));
  };
  return [...tests].reduce((best, test) => (rankOf(test) < rankOf(best) ? test : best));
}

/** Gives the `output` columns of the rows that pass, or undefined if none does. Only the `candidates` are considered. */
export async function filtered(
  batch: LazyBatch,
  candidates: Int32Array | undefined,
  tests: readonly RowTest[],
  output: readonly number[],
  choice?: RowChoice,
): Promise<Batch | undefined> {
  const { allocator } = batch;
  const untried = new Set(tests);
  /** By ordinal. Each has exactly the remaining rows. */
  let decoded = new Map<number, Vector>();
  let rows = candidates;

  async function columnsAt(ordinals: readonly number[]): Promise<Batch> {
    const missing = [...new Set(ordinals)].filter((ordinal) => !decoded.has(ordinal));
    for (const [i, vector] of (await batch.columns(missing, rows)).entries()) decoded.set(missing[i], vector);
    return { rowCount: rows?.length ?? batch.rowCount, columns: ordinals.map((ordinal) => decoded.get(ordinal)!) };
  }

  function keepOnly(passed: Int32Array): void {
    const isNeeded = (ordinal: number) =>
      output.includes(ordinal) || [...untried].some(({ ordinals }) => ordinals.includes(ordinal));
    const ordinals = [...decoded.keys()].filter(isNeeded);
    const vectors = gather(
      ordinals.map((ordinal) => decoded.get(ordinal)!),
      passed,
      allocator,
    );
    decoded = new Map(ordinals.map((ordinal, i) => [ordinal, vectors[i]]));
    rows = rows ? pick(rows, passed, allocator) : passed;
  }

  /** Gives the share of the rows that it kept. */
  async function apply({ ordinals, select }: RowChoice): Promise<number> {
    const tested = await columnsAt(ordinals);
    const passed = withScratch(() => {
      const selected = select(tested);
      return selected && selected.length < tested.rowCount ? copyArray(selected, allocator) : undefined;
    });
    if (!passed) return 1;
    if (passed.length > 0) keepOnly(passed);
    return passed.length / tested.rowCount;
  }

  while (untried.size > 0) {
    const test = bestOf(untried, batch, decoded);
    untried.delete(test);
    const share = await apply(test);
    passingShares.set(test, (share + (passingShares.get(test) ?? share)) / 2);
    if (share === 0) return undefined;
  }
  const isSpared = (ordinal: number) =>
    !decoded.has(ordinal) && !choice?.ordinals.includes(ordinal) && batch.bytesPerRow(ordinal) > 0;
  if (choice && output.some(isSpared)) await apply(choice);
  return columnsAt(output);
}
