// The pool, and the parts of an execution that decide about memory and cancelling.
import { expect, test } from 'vitest';
import { MemoryPool } from '../../src/columnar/pool.ts';
import { Account } from '../../src/runtime/memory/account.ts';
import { Admission } from '../../src/runtime/memory/admission.ts';
import { Holding } from '../../src/runtime/memory/holding.ts';
import { canPrepay, maxTableBytesIn, mustSpill } from '../../src/runtime/memory/spill-policy.ts';
import { Cancellation } from '../../src/runtime/scheduler/cancellation.ts';
import { seeded } from '../support/random.mjs';

const MB = 1 << 20;
const workspaceOf = (budgetBytes) => ({ pool: new MemoryPool(budgetBytes), heldBytes: 0 });
const accountIn = (workspace) => new Account(workspace, () => {});

test('extents never overlap, and the pool is whole again once they are freed', () => {
  const pool = new MemoryPool(MB);
  const random = seeded(3);
  const live = new Map();
  for (let mark = 1; mark < 250; mark++) {
    const extent = pool.allocate(1 + random.below(5000));
    live.set(
      random.chance(0.3) ? pool.shrink(extent, 1 + random.below(extent.length)).fill(mark) : extent.fill(mark),
      mark,
    );
    if (random.chance(0.6)) continue;
    const freed = random.pick([...live.keys()]);
    pool.free(freed);
    live.delete(freed);
  }
  for (const [extent, mark] of live) expect(new Set(extent)).toEqual(new Set([mark]));
  const [{ buffer }] = live.keys();
  for (const extent of live.keys()) pool.free(extent);
  expect(pool.usedBytes).toBe(0);
  expect(pool.allocate(buffer.byteLength).buffer).toBe(buffer);
});

test('the pool asks for what an allocation would overdraw', () => {
  const pool = new MemoryPool(1024);
  const asked = [];
  pool.reclaim = (byteCount) => asked.push(byteCount);
  pool.allocate(768);
  pool.allocate(512);
  expect(asked).toEqual([256]);
});

test('a holding charges its query, and of prepaid memory only what was used', async () => {
  const workspace = workspaceOf(MB);
  const charges = [];
  const holding = new Holding(new Account(workspace, (heldBytes) => charges.push(heldBytes)));
  holding.allocate(128);
  await holding.prepay(4096, async () => ({ usedBytes: 64 }));
  holding.free();
  holding.free();
  expect(charges).toEqual([128, 192, 64, 0]);
  expect([workspace.heldBytes, workspace.pool.usedBytes]).toEqual([0, 0]);
});

test('what all queries hold decides about spilling and the size of a join table', () => {
  const workspace = workspaceOf(1000 * MB);
  const policy = () => [mustSpill(workspace, 100 * MB), canPrepay(workspace), maxTableBytesIn(workspace, 0) / MB];
  expect(policy()).toEqual([false, true, 250]);
  accountIn(workspace).charge(400 * MB);
  expect(policy()).toEqual([true, false, 150]);
  accountIn(workspace).charge(900 * MB);
  expect(policy()).toEqual([true, false, 62.5]);
});

test('a large table waits for a busy query that holds the memory, a small one does not, and a cancelled one leaves', async () => {
  const workspace = workspaceOf(100 * MB);
  const holder = accountIn(workspace);
  holder.charge(50 * MB);
  const admission = new Admission(workspace, () => [holder]);
  const order = [];
  const ask = (name, byteCount, cancellation = new Cancellation()) =>
    admission.withRoomFor(byteCount, accountIn(workspace), cancellation, async () => order.push(name));
  const cancellation = new Cancellation();
  const cancelled = ask('cancelled', 30 * MB, cancellation);
  const large = ask('large', 30 * MB);
  await ask('small', MB);
  cancellation.cancel();
  await expect(cancelled).rejects.toMatchObject({ condition: 'QUERY_CANCELLED' });
  expect(order).toEqual(['small']);
  holder.charge(-50 * MB);
  await large;
  expect(order).toEqual(['small', 'large']);
  await expect.poll(() => admission.reservedBytes).toBe(0);
});
