// Cached plans must give the uncached answer whatever happens between two queries, and read only the rows that are new.
// SEEDS=200 makes a long run, and SEED=n starts it elsewhere.
import { mkdirSync, readdirSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { Session } from '../../dist/index.js';
import { seeded } from '../support/random.mjs';
import { temporaryFolder } from '../support/sessions.mjs';
import { BASES, SHAPES } from './refresh-shapes.mjs';

const FIRST_SEED = Number(process.env.SEED ?? 1);
const SEEDS = Array.from({ length: Number(process.env.SEEDS ?? 10) }, (_, i) => FIRST_SEED + i);
const SHAPES_PER_SEED = 5;
const STEPS = 16;
/** Only a long run has tables of several ranges, which are also large enough to be grouped ahead of a join. */
const SIZES = process.env.SEEDS ? [400, 3000, 15_000, 15_000, 140_000] : [400, 3000, 15_000];
const LEVELS = ['MEMORY_AND_DISK', 'MEMORY_AND_DISK', 'MEMORY_ONLY', 'MEMORY_AND_DISK_SER', 'DISK_ONLY'];

const answerOf = (result) => result.format('hive').split('\n').sort();

/** Sums of `ratio` are exact in any order. Later rows have later days and bring new owners. */
const rowsSql = (first, end, salt = 0) => `
  SELECT id, CASE WHEN id % 97 > 0 THEN DATE'2024-01-01' + int(id div 300) END AS day,
    nullif(int(pmod(hash(id, ${salt}), 20 + id div 200)), 3) AS owner, concat('n', pmod(hash(id, 1), 40)) AS note,
    nullif(pmod(hash(id, 2, ${salt}), 11), 10) AS level, CAST(id % 1000 / 8 AS DECIMAL(9, 3)) AS amount,
    (id % 5 - 2) * -0.25D AS ratio, elt(int(id % 3) + 1, 'a', 'b', 'c') AS kind
  FROM range(${first}, ${end})`;

class World {
  nextId = 0;
  nextOwner = 20;
  fileCount = 0;
  zone = 'UTC';
  hasChangedZone = false;
  /** What a join spared when its small table changed does not outlast a restart, so it reads its old rows once. */
  mayReadOldRows = false;
  log = [];

  constructor(seed) {
    const random = seeded(seed);
    this.random = random;
    this.folder = temporaryFolder();
    this.hasFiles = seed % 3 === 0;
    this.isPartitioned = !this.hasFiles && random.chance(0.3);
    this.isCramped = seed % 5 === 4;
    this.level = random.pick(LEVELS);
    this.bases = seed % 2 === 0 ? random.some(BASES, 0.4) : [];
    // Consecutive seeds go through all the shapes.
    this.shapes = random.times(
      SHAPES_PER_SEED,
      (i) => SHAPES[(seed + i * 10 + Math.floor(seed / 10) * i) % SHAPES.length],
    );
  }

  async open() {
    const settings = { 'spark.sql.session.timeZone': this.zone };
    const memory = this.isCramped ? '2MB' : '1GB';
    this.session = await Session.open({ path: join(this.folder, 'store'), threads: 2, memory, settings });
    this.plain = this.session.newSession();
    await this.plain.query('SET hearth.cache.reuse = false');
  }

  async close() {
    await this.plain.close();
    await this.session.close();
  }

  run(sql) {
    this.log.push(sql.replace(/\s+/g, ' ').replace(/SELECT id, CASE.*FROM range/, 'ROWS '));
    return this.session.query(sql);
  }

  newRows(count) {
    this.nextId += count;
    return rowsSql(this.nextId - count, this.nextId);
  }

  get files() {
    return readdirSync(join(this.folder, 'facts')).map((name) => join(this.folder, 'facts', name));
  }

  async writeFile(rows, path = join(this.folder, 'facts', `${1000 + this.fileCount++}.parquet`)) {
    const staged = join(this.folder, 'staged.parquet');
    await this.run(`COPY (${rows}) TO '${staged}'`);
    renameSync(staged, path);
  }

  async append(count) {
    if (this.hasFiles) await this.writeFile(this.newRows(count));
    else await this.run(`INSERT INTO facts ${this.newRows(count)}`);
  }

  async create() {
    const rows = this.newRows(this.random.pick(SIZES));
    if (this.hasFiles) {
      mkdirSync(join(this.folder, 'facts'));
      await this.writeFile(rows);
      await this.run(`CREATE TABLE facts USING parquet LOCATION '${join(this.folder, 'facts')}'`);
    } else await this.run(`CREATE TABLE facts ${this.isPartitioned ? 'PARTITIONED BY (kind)' : ''} AS ${rows}`);
    await this.run(`CREATE TABLE more AS ${rowsSql(0, 50, 1)}`);
    await this.run('CREATE TABLE owners AS SELECT int(id) AS owner, id % 3 AS tier FROM range(2, 20)');
    const options = `OPTIONS ('storageLevel' '${this.level}')`;
    for (const [i, sql] of this.bases.entries()) await this.run(`CACHE TABLE base_${i} ${options} AS ${sql}`);
    for (const [i, { sql }] of this.shapes.entries())
      await this.run(`CACHE ${this.random.chance(0.2) ? 'LAZY' : ''} TABLE shape_${i} ${options} AS ${sql}`);
  }

  someRows() {
    const { random, nextId } = this;
    const first = random.below(nextId);
    return random.pick([
      `id >= ${nextId - 30}`,
      `id BETWEEN ${first} AND ${first + 200}`,
      `id % 41 = ${first % 41}`,
      'id < 40',
    ]);
  }

  /** Each gives the number of source rows that an exact shape may then read, if that is bounded. */
  get changes() {
    const { random } = this;
    const append = async () => {
      const count = random.pick([1, 7, 60, 60, 2500]);
      await this.append(count);
      return count;
    };
    const run = (sql) => async () => void (await this.run(sql()));
    const restart = async () => {
      this.mayReadOldRows ||= this.log.some((sql) => /^(INSERT INTO|UPDATE|DELETE FROM) (owners|more) /.test(sql));
      this.log.push('restart');
      await this.close();
      await this.open();
    };
    const ofBoth = [
      ...random.times(7, () => append),
      restart,
      run(() => `INSERT INTO more ${this.newRows(5)}`),
      run(
        () =>
          `INSERT INTO owners VALUES (${random.chance(0.7) ? (this.nextOwner += 9) : random.pick([1, 5, 'NULL'])}, 1)`,
      ),
      run(() => `UPDATE owners SET tier = 2 - tier WHERE owner = ${random.pick([4, this.nextOwner])}`),
      async () => {
        this.hasChangedZone = true;
        this.zone = random.pick(['UTC', 'Asia/Kolkata', 'America/Denver']);
        await this.run(`SET TIME ZONE '${this.zone}'`);
        await this.plain.query(`SET TIME ZONE '${this.zone}'`);
      },
    ];
    if (this.hasFiles)
      return [
        ...ofBoth,
        async () => void (this.files.length > 1 && rmSync(random.pick(this.files))),
        () => this.writeFile(this.newRows(30), random.pick(this.files)),
        () => this.writeFile(this.newRows(30), join(this.folder, 'facts', `0${this.fileCount++}.parquet`)),
      ];
    const merge =
      () => `MERGE INTO facts f USING (${rowsSql(this.nextId - 20, (this.nextId += 10), 2)}) s ON f.id = s.id
      WHEN MATCHED THEN UPDATE SET level = s.level WHEN NOT MATCHED THEN INSERT *`;
    return [
      ...ofBoth,
      async () => (await this.run('OPTIMIZE facts')) && 0,
      run(() => `DELETE FROM facts WHERE ${this.someRows()}`),
      run(() => `DELETE FROM facts WHERE ${this.someRows()}`),
      run(() => `UPDATE facts SET level = 9 - level, owner = owner + 1 WHERE ${this.someRows()}`),
      run(merge),
      run(() =>
        random.chance(0.3) ? `INSERT OVERWRITE facts ${this.newRows(500)}` : 'DELETE FROM more WHERE id % 7 = 0',
      ),
    ];
  }

  async check({ sql }) {
    const result = await this.session.query(sql);
    expect(answerOf(result), `${sql}\nafter\n${this.log.join('\n')}\n`).toEqual(answerOf(await this.plain.query(sql)));
    return result.metrics;
  }

  /** Starts refreshes and gives them up, while more rows arrive. */
  async disturb() {
    this.log.push('disturbed');
    const queries = this.shapes.flatMap(({ sql }) => {
      const controller = new AbortController();
      setTimeout(() => controller.abort(), this.random.below(4));
      const cancelled = this.session.query(sql, { signal: controller.signal }).catch((error) => {
        if (!controller.signal.aborted) throw error;
      });
      return [cancelled, this.session.query(sql)];
    });
    await Promise.all([
      ...queries,
      this.append(9).then(() => Promise.all(this.shapes.map((shape) => this.check(shape)))),
    ]);
  }
}

test.each(SEEDS)('random changes under cached plans, seed %i', async (seed) => {
  const world = new World(seed);
  const { random } = world;
  await world.open();
  onTestFinished(() => world.close());
  await world.create();
  // Whether every entry is up to date and has its join tables, so that the next change is all it has to follow.
  let isWarm = false;
  for (let step = 0; step < STEPS; step++) {
    const plannedIds = world.nextId;
    const newRowCount = await random.pick(world.changes)();
    if (random.chance(0.15)) await world.disturb();
    const asked = random.chance(0.8) ? world.shapes : random.some(world.shapes, 0.5);
    const isBounded =
      isWarm && newRowCount !== undefined && world.nextId === plannedIds + newRowCount && !world.isCramped;
    for (const shape of asked) {
      const { sourceRows } = await world.check(shape);
      // A plan may read its table in two parts.
      const bound = newRowCount * (shape.sql.split('facts').length - 1) + (shape.sql.includes('owners') ? 40 : 0);
      // In another zone it is another query than the one that was cached.
      const isCached = !(world.hasChangedZone && shape.sql.includes('timestamp'));
      const mayReadOldRows = world.mayReadOldRows && /owners|more/.test(shape.sql);
      if (isBounded && isCached && !mayReadOldRows && shape.isExact && world.bases.length === 0)
        expect(sourceRows, `${shape.sql}\nafter\n${world.log.join('\n')}\n`).toBeLessThanOrEqual(bound);
    }
    isWarm = asked === world.shapes;
    if (isWarm && newRowCount > 0) world.mayReadOldRows = false;
  }
});
