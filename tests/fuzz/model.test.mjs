// Overlapping statements, file changes, cancellations and restarts, against a model. STEPS=20000 makes the long run.
import { renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { seeded } from '../support/random.mjs';
import { arraysOf, filesUnder, openSession, temporaryFolder } from '../support/sessions.mjs';

const STEPS = Number(process.env.STEPS ?? 150);
const STEPS_PER_SEED = 150;
const FIRST_SEED = Number(process.env.SEED ?? 1);
const LEVELS = ['MEMORY_ONLY', 'MEMORY_ONLY_SER', 'MEMORY_AND_DISK', 'DISK_ONLY', 'DISK_ONLY_2', 'OFF_HEAP'];

// Both sources hold batches: batch b has the rows (b, 0) to (b, sizeOf(b) - 1). A state is a sorted list of batches.
const sizeOf = (batch) => [4, 60, 3000][batch % 3];
const VIEWS = {
  _rows: (source) => `SELECT batch, n FROM ${source}`,
  _evens: (source) => `SELECT * FROM ${source} WHERE n % 2 = 0`,
  _counts: (source) => `SELECT batch, n % 2 AS parity, count(*) AS total FROM ${source} GROUP BY ALL`,
};
const SIZE_QUERIES = [
  (source) => `SELECT batch, count(*) FROM ${source} GROUP BY batch`,
  (source) => `SELECT batch, max(n) + 1 FROM ${source}_rows GROUP BY batch`,
  (source) => `SELECT batch, 2 * count(*) FROM ${source}_evens GROUP BY batch`,
  (source) => `SELECT batch, sum(total) FROM ${source}_counts GROUP BY batch`,
  (source) =>
    `SELECT batch, 2 * count(*) FROM ${source}_evens FULL JOIN (SELECT batch, n - 1 AS n FROM ${source} WHERE n % 2 = 1) USING (batch, n) GROUP BY batch`,
  (source) =>
    `SELECT batch, count(*) + (SELECT count(*) FROM ${source}) - (SELECT sum(total) FROM ${source}_counts) FROM ${source}_rows GROUP BY batch`,
];

class World {
  /** By source, in order. The last may belong to a write that is still running. */
  states = { stored: [{ batches: [], isCommitted: true }], loose: [{ batches: [], isCommitted: true }] };
  running = new Set();
  failures = [];
  answerCount = 0;
  #batchCount = 0;
  #files = new Map();
  #isWriting = false;

  constructor(seed) {
    Object.assign(this, { random: seeded(seed), path: temporaryFolder(), folder: temporaryFolder() });
  }

  async open() {
    const { random, path, folder } = this;
    const settings = {
      'hearth.execution.inlineRows': random.pick([0, 20000, 20000]),
      'hearth.cache.auto': random.chance(0.2),
    };
    this.session = await openSession(
      { path, memory: random.pick(['512KB', '64MB']), settings },
      'CREATE TABLE IF NOT EXISTS stored (batch INT, n INT) USING parquet',
      `CREATE TABLE IF NOT EXISTS loose (batch INT, n INT) USING csv LOCATION '${folder}'`,
      ...Object.keys(this.states).flatMap((source) =>
        Object.entries(VIEWS).map(
          ([suffix, query]) => `CREATE VIEW IF NOT EXISTS ${source}${suffix} AS ${query(source)}`,
        ),
      ),
    );
  }

  start(work) {
    const done = work.catch((error) => this.failures.push(error)).then(() => this.running.delete(done));
    this.running.add(done);
  }

  /** Gives undefined for a statement that was cancelled, or that gave up on files that kept changing. */
  async run(sql) {
    const { random, session, states } = this;
    const signal = random.chance(0.2) ? AbortSignal.timeout(random.below(15)) : undefined;
    const before = states.loose.length;
    try {
      return await session.query(sql, { signal });
    } catch (error) {
      if (error.condition === 'QUERY_CANCELLED' && signal?.aborted) return undefined;
      if (error.condition === 'FAILED_READ_FILE.FILE_CHANGED' && states.loose.length > before) return undefined;
      throw new Error(`${sql}\n${error.message}`, { cause: error.cause });
    }
  }

  async read(source = this.random.pick(Object.keys(this.states))) {
    const states = this.states[source];
    const first = states.findLastIndex(({ isCommitted }) => isCommitted);
    const sql = `${this.random.pick(SIZE_QUERIES)(source)} ORDER BY batch`;
    const result = await this.run(sql);
    if (!result) return;
    const possible = states.slice(first).filter(({ hasFailed }) => !hasFailed);
    expect(
      possible.map(({ batches }) => batches.map((batch) => [batch, sizeOf(batch)])),
      sql,
    ).toContainEqual(result.arrays());
    this.answerCount++;
  }

  async insert() {
    if (this.#isWriting) return;
    const [batch, overwrites] = [this.#batchCount++, this.random.chance(0.25)];
    const kept = overwrites ? [] : this.states.stored.findLast(({ isCommitted }) => isCommitted).batches;
    const state = { batches: [...kept, batch] };
    this.states.stored.push(state);
    this.#isWriting = true;
    const result = await this.run(
      `INSERT ${overwrites ? 'OVERWRITE' : 'INTO'} stored SELECT ${batch}, id FROM range(0, ${sizeOf(batch)}, 1, 2)`,
    );
    state[result ? 'isCommitted' : 'hasFailed'] = true;
    this.#isWriting = false;
  }

  async changeFile() {
    const { random, folder } = this;
    const [path, draft, batch] = [join(folder, `${random.below(4)}.csv`), join(folder, '_draft'), this.#batchCount++];
    if (random.chance(0.25)) {
      rmSync(path, { force: true });
      this.#files.delete(path);
    } else {
      writeFileSync(draft, random.times(sizeOf(batch), (n) => `${batch},${n}\n`).join(''));
      renameSync(draft, path);
      this.#files.set(path, batch);
    }
    this.states.loose.push({ batches: [...this.#files.values()].sort((a, b) => a - b), isCommitted: true });
  }

  async changeCache() {
    const { random } = this;
    const name = random.pick(Object.keys(this.states)) + random.pick(['', ...Object.keys(VIEWS)]);
    const cache = `CACHE ${random.pick(['', 'LAZY'])} TABLE ${name} OPTIONS ('storageLevel' '${random.pick(LEVELS)}')`;
    await this.run(
      random.pick([cache, cache, cache, cache, `UNCACHE TABLE ${name}`, `REFRESH TABLE ${name}`, 'SHOW CACHE']),
    );
  }

  async step() {
    const { random } = this;
    if (random.chance(0.02)) {
      await Promise.all(this.running);
      await this.session.close();
      await this.open();
    }
    this.start(
      this[random.pick(['read', 'read', 'read', 'read', 'insert', 'changeFile', 'changeCache', 'changeCache'])](),
    );
    if (this.running.size > 5) await Promise.race(this.running);
    else if (random.chance(0.5)) await sleep(random.below(4));
  }
}

const seeds = Array.from({ length: Math.ceil(STEPS / STEPS_PER_SEED) }, (_, i) => FIRST_SEED + i);

test.each(seeds)('every answer is that of a committed state, and nothing leaks: seed %i', async (seed) => {
  const world = new World(seed);
  await world.open();
  for (let step = 0; step < STEPS_PER_SEED; step++) await world.step();
  await Promise.all(world.running);
  const { session, path, failures, answerCount } = world;
  if (failures.length > 0) throw failures[0];
  expect(answerCount).toBeGreaterThan(STEPS_PER_SEED / 5);

  for (const sql of [
    'SET hearth.cache.auto = false',
    'SET hearth.cache.maxDiskBytes = 0',
    'CLEAR CACHE',
    'DROP TABLE stored',
  ])
    await arraysOf(session, sql);
  const leftovers = () => ({
    ...session.memoryUsage(),
    files: ['.parquet', '.spill'].flatMap((ending) => filesUnder(path, ending)),
  });
  await expect.poll(leftovers, { timeout: 10_000 }).toMatchObject({ cacheBytes: 0, executionBytes: 0, files: [] });
  await session.close();
  expect(filesUnder(path, '').filter((name) => !/(catalog\.sqlite|hearth\.lock|tables|blocks)$/.test(name))).toEqual(
    [],
  );
});
