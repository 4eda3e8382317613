// A table that changes in every way, against DuckDB: under caches, compaction, overlapping readers, cancelling, restarts,
// backups, kill -9 and a full disk. SEEDS=100 makes the long run, and SEED says where it starts.
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { expect, test } from 'vitest';
import { seeded } from '../support/random.mjs';
import { arraysOf, filesUnder, openSession, temporaryFolder } from '../support/sessions.mjs';
import { expectOnlyListedFiles } from '../support/stores.mjs';
import { applyTo, Changes, fingerprintOf, Peer, RELATIONS, setupOf } from './model-changes.mjs';

const WRITER = join(import.meta.dirname, 'model-writer.mjs');
const seeds = Array.from({ length: Number(process.env.SEEDS ?? 2) }, (_, i) => Number(process.env.SEED ?? 1) + i);

async function newStore(seed) {
  const path = temporaryFolder();
  const peer = await Peer.open();
  const session = await openSession({ path });
  for (const change of setupOf(seed % 2 === 0)) await Promise.all([applyTo(session, change), peer.apply(change)]);
  await session.close();
  const random = seeded(seed);
  return { path, peer, random, changes: new Changes(random) };
}

async function answersOf(session, queries) {
  const answers = {};
  for (const sql of queries) {
    answers[sql] = await arraysOf(session, sql).catch((error) => error.message);
    if (sql.startsWith('SHOW')) answers[sql].sort();
  }
  return answers;
}

/** Opens and closes the store. Gives the place of the first state that it is in. */
async function expectOneOf(states, path) {
  const session = await openSession({ path });
  const found = [];
  for (const state of states) found.push(await answersOf(session, Object.keys(state)));
  await session.close();
  const place = states.findIndex((state, i) => isDeepStrictEqual(found[i], state));
  if (place < 0) expect(found[0]).toEqual(states[0]);
  expectOnlyListedFiles(path);
  return place;
}

test.each(seeds)('every answer is that of DuckDB: seed %i', async (seed) => {
  const { path, peer, random, changes } = await newStore(seed);
  const open = () => {
    const settings = { 'hearth.execution.inlineRows': random.pick([0, 20000, 20000]) };
    return openSession({ path, memory: random.pick(['2MB', '256MB', '256MB']), settings });
  };
  const backup = temporaryFolder();
  let session = await open();
  let before = await peer.state();
  for (let step = 0; step < 80; step++) {
    const change = changes.next();
    const note = `step ${step}: ${change.sql ?? change.peer}`;
    const signal = !change.isAlter && random.chance(0.15) ? AbortSignal.timeout(random.below(20)) : undefined;
    const made = applyTo(session, change, { signal }).catch((error) => {
      if (error.condition !== 'QUERY_CANCELLED' || !signal?.aborted) throw new Error(note, { cause: error });
    });
    const overlapping = fingerprintOf(random.pick(RELATIONS.slice(1)));
    const backsUp = random.chance(0.05);
    const [metrics, seen] = await Promise.all([
      made,
      sleep(random.below(10)).then(() => arraysOf(session, overlapping)),
      backsUp && session.backup(backup),
    ]);
    const changedRows = metrics && (await peer.apply(change));
    if (changedRows !== undefined)
      expect(metrics.insertedRows + metrics.updatedRows + metrics.deletedRows, note).toBe(changedRows);
    const after = await peer.state();
    expect([before[overlapping], after[overlapping]], note).toContainEqual(seen);
    if (backsUp) await expectOneOf([before, after], backup);
    if (random.chance(0.08)) {
      await session.close();
      session = await open();
    }
    // Some entries are to miss some versions.
    const asked = random.some(Object.keys(after), 0.4);
    expect(await answersOf(session, asked), note).toEqual(Object.fromEntries(asked.map((sql) => [sql, after[sql]])));
    before = after;
  }
  const cachedOrder = await arraysOf(session, 'SELECT id FROM t');
  await session.query('CLEAR CACHE');
  expect(isDeepStrictEqual(await arraysOf(session, 'SELECT id FROM t'), cachedOrder)).toBe(true);
  await expect.poll(() => session.memoryUsage()).toMatchObject({ cacheBytes: 0, executionBytes: 0 });
  await session.close();
  await expectOneOf([before], path);
  expect(filesUnder(path, '.block')).toEqual([]);
});

function fileOf(changes) {
  const file = join(temporaryFolder(), 'changes.json');
  writeFileSync(file, JSON.stringify(changes));
  return file;
}

test.each(seeds)('kill -9 loses no change that was made, and leaves none half made: seed %i', async (seed) => {
  const { path, peer, random, changes } = await newStore(seed);
  const waiting = random.times(200, () => changes.next());
  for (let round = 0; round < 4; round++) {
    const writer = spawn(process.execPath, [WRITER, path, fileOf(waiting)], { stdio: ['ignore', 'pipe', 'inherit'] });
    const closed = once(writer, 'close');
    const killAfter = 1 + random.below(15);
    const outcomes = [];
    for await (const line of createInterface(writer.stdout))
      if (outcomes.push(line) === killAfter) setTimeout(() => writer.kill('SIGKILL'), random.below(60));
    expect([await closed, new Set(outcomes)]).toEqual([[null, 'SIGKILL'], new Set(['made'])]);
    for (const change of waiting.splice(0, outcomes.length)) await peer.apply(change);
    const before = await peer.state();
    const interrupted = waiting.shift();
    await peer.apply(interrupted);
    if ((await expectOneOf([await peer.state(), before], path)) === 0) continue;
    const session = await openSession({ path });
    await applyTo(session, interrupted);
    await session.close();
  }
});

const onSmallDisk = (folder, script) =>
  spawnSync('unshare', ['-rm', 'sh', '-c', `mount -t tmpfs -o size=1500k small "$0" && ${script}`, folder], {
    encoding: 'utf8',
  });

test.for(seeds)('on a full disk a change is made whole or fails: seed %i', async (seed, { skip }) => {
  const disk = temporaryFolder();
  skip(onSmallDisk(disk, 'true').status !== 0, 'mounting a small disk needs Linux user namespaces');
  const { path, peer, random, changes } = await newStore(seed);
  const tried = random.times(80, () => changes.next());
  const copy = temporaryFolder();
  const write = `"${process.execPath}" "${WRITER}" "$0" "${fileOf(tried)}"`;
  const { stdout, stderr } = onSmallDisk(disk, `cp -a "${path}"/. "$0" && ${write}; cp -a "$0"/. "${copy}"`);
  const outcomes = stdout.trim().split('\n');
  expect([stderr, outcomes.length]).toEqual(['', tried.length]);
  // A change may name a column whose own change failed.
  const expected =
    /^(made|TASK_WRITE_FAILED|STORE_UNAVAILABLE|UNRESOLVED_COLUMN.*|COLUMN_ALREADY_EXISTS|NOT_SUPPORTED_CHANGE_COLUMN)$/;
  expect(outcomes.filter((outcome) => !expected.test(outcome))).toEqual([]);
  expect(outcomes.join()).toMatch(/made.*(TASK_WRITE_FAILED|STORE_UNAVAILABLE)/);
  for (const [i, change] of tried.entries()) if (outcomes[i] === 'made') await peer.apply(change);
  await expectOneOf([await peer.state()], copy);
});
