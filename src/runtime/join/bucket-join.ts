// Joins sides that are too large for memory bucket by bucket, after shuffling both by key.

import {
  buildInputOf,
  buildKeysOf,
  type HashJoin,
  probeInputOf,
  probeKeysOf,
  tracksBuildRows,
} from '../../physical/plan.js';
import { allIn, type BucketRange, type Chunk, rowCountIn } from '../exchange/chunks.js';
import { bucketBitsFor, bucketMorsel, bucketRanges, byChunk, type Shuffled, shuffle } from '../exchange/shuffle.js';
import { concatenated, type Pipeline, pipelineOf } from '../pipeline/pipeline.js';
import type { Execution } from '../scheduler/execution.js';

type Side = HashJoin['buildSide'];
type JoinInMemory = (plan: HashJoin, buildRows: Pipeline, probeRows: Pipeline[]) => Promise<Pipeline[]>;

/** What a table needs beyond its columns. */
export const TABLE_BYTES_PER_ROW = 12;

export function tableBytesOf({ chunks, first, end }: BucketRange): number {
  const bytesIn = ({ byteCount, starts }: Chunk) =>
    (starts[end] - starts[first]) * (byteCount / Math.max(1, starts.at(-1)!) + TABLE_BYTES_PER_ROW);
  return chunks.reduce((sum, chunk) => sum + bytesIn(chunk), 0);
}

const otherThan = (side: Side): Side => (side === 'left' ? 'right' : 'left');

/** Whether the join of the build side's parts, one after another, is the whole join. */
const canBuildInParts = (plan: HashJoin) =>
  plan.joinType === 'inner' || (tracksBuildRows(plan) && plan.joinType !== 'full');

function partsOf(range: BucketRange, maxBytes: number): BucketRange[] {
  const parts: Chunk[][] = [];
  let partBytes = Number.POSITIVE_INFINITY;
  for (const chunk of range.chunks) {
    const byteCount = tableBytesOf({ ...range, chunks: [chunk] });
    if (partBytes + byteCount > maxBytes) {
      parts.push([]);
      partBytes = 0;
    }
    parts.at(-1)!.push(chunk);
    partBytes += byteCount;
  }
  return parts.map((chunks) => ({ ...range, chunks }));
}

/** Buckets with a very frequent key may still be too large. Then the other side is built, or one side in parts. */
function tablesFor(plan: HashJoin, sides: Record<Side, BucketRange>, maxBytes: number): [HashJoin, BucketRange[]] {
  const canSwap = plan.joinType !== 'mark' && plan.joinType !== 'single';
  const choices = canSwap ? [plan, { ...plan, buildSide: otherThan(plan.buildSide) }] : [plan];
  const bytesOf = ({ buildSide }: HashJoin) => tableBytesOf(sides[buildSide]);
  const bySize = choices.toSorted((a, b) => bytesOf(a) - bytesOf(b));
  const fitting = choices.find((choice) => bytesOf(choice) <= maxBytes);
  const divisible = fitting ? undefined : bySize.find(canBuildInParts);
  const chosen = fitting ?? divisible ?? bySize[0];
  const rows = sides[chosen.buildSide];
  return [chosen, divisible ? partsOf(rows, maxBytes) : [rows]];
}

export async function joinByBuckets(
  plan: HashJoin,
  collected: Shuffled,
  probeRows: readonly Pipeline[],
  joinInMemory: JoinInMemory,
  execution: Execution,
): Promise<Pipeline[]> {
  const all = allIn(collected.chunks);
  const bucketBits = bucketBitsFor(rowCountIn(all));
  const byKeys = (keys: ReturnType<typeof buildKeysOf>) => ({ kind: 'hash', keys, bucketBits }) as const;
  const build = await shuffle(byChunk(collected), buildInputOf(plan).output, byKeys(buildKeysOf(plan)), execution);
  const probe = await shuffle(probeRows, probeInputOf(plan).output, byKeys(probeKeysOf(plan)), execution);
  const { maxTableBytes } = execution;
  const rowsPerTable = (rowCountIn(all) * maxTableBytes) / tableBytesOf(all) / 2;
  const results: Pipeline[][] = [];
  for (const built of bucketRanges(build.chunks, 2 ** bucketBits, rowsPerTable)) {
    const probing = { ...built, chunks: probe.chunks };
    const sides = plan.buildSide === 'left' ? { left: built, right: probing } : { left: probing, right: built };
    const [join, tables] = tablesFor(plan, sides, maxTableBytes);
    const other = sides[otherThan(join.buildSide)];
    const morsels = other.chunks.map((chunk, i) => bucketMorsel({ ...other, chunks: [chunk] }, i));
    for (const table of tables) {
      const joined = await joinInMemory(join, pipelineOf([bucketMorsel(table, 0)])[0], pipelineOf(morsels));
      results.push(byChunk(await shuffle(joined, plan.output, { kind: 'none' }, execution)));
    }
  }
  build.holding.free();
  probe.holding.free();
  return concatenated(results);
}
