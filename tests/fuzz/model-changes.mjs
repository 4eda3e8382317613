// Random changes to one table, and a DuckDB that makes the same ones.
// A change is `{ sql }` or `{ rows }` for Hearth. `peer` is DuckDB's SQL where that differs, and may be empty.
import { DuckDBInstance } from '@duckdb/node-api';

const LEVELS = ['MEMORY_ONLY', 'MEMORY_ONLY_SER', 'MEMORY_AND_DISK', 'MEMORY_AND_DISK', 'DISK_ONLY'];
const COLUMNS = "id BIGINT NOT NULL, v INT, label STRING DEFAULT 'none', p INT";
const VIEWS = {
  evens: 'SELECT id, v, label FROM t WHERE id % 2 = 0',
  doubled: 'SELECT id, v * 2 AS v, label FROM t',
  few: 'SELECT id, v, label FROM evens WHERE v > 50',
  named: 'SELECT id, v, name AS label FROM t JOIN names USING (p)',
  totals: 'SELECT count(*) AS id, sum(v) AS v, label FROM t GROUP BY label',
};
export const RELATIONS = ['t', ...Object.keys(VIEWS)];

export const setupOf = (isPartitioned) => [
  {
    sql: `CREATE TABLE t (${COLUMNS}) ${isPartitioned ? 'PARTITIONED BY (p)' : ''}`,
    peer: `CREATE TABLE t (${COLUMNS})`,
  },
  { sql: "CREATE TABLE names AS SELECT n AS p, concat('part ', n) AS name FROM range(2) r(n)" },
  ...Object.entries(VIEWS).map(([name, query]) => ({ sql: `CREATE VIEW ${name} AS ${query}` })),
];

/** It changes if a row is lost, doubled or paired with another's value. */
export function fingerprintOf(relation, extraColumns = []) {
  const numbers = relation === 't' ? ['v', 'p', ...extraColumns] : ['v'];
  const sums = numbers.map((name) => `count(${name}), CAST(sum((id % 1009 + 1) * ${name}) AS BIGINT)`);
  return `SELECT label, count(*), CAST(sum(id) AS BIGINT), ${sums} FROM ${relation} GROUP BY label ORDER BY label NULLS FIRST`;
}

export class Changes {
  /** The columns that were added, with their types. */
  #extra = new Map();
  #nextId = 0;

  constructor(random) {
    this.random = random;
  }

  next() {
    const kinds = ['insert', 'insert', 'insert', 'insertObjects', 'update', 'update', 'delete', 'merge', 'merge'];
    return this[
      this.random.pick([...kinds, ...kinds, 'overwrite', 'alter', 'alter', 'compact', 'cache', 'cache', 'cache'])
    ]();
  }

  #newRows(count) {
    const first = this.#nextId;
    this.#nextId += count;
    return this.#rowsIn(first, this.#nextId);
  }

  #rowsIn(first, end, step = 1) {
    const salt = this.random.below(100);
    return `SELECT n AS id, nullif((n * 7 + ${salt}) % 100, 13) AS v, concat('l', (n + ${salt}) % 4) AS label, n % 3 AS p
      FROM range(${first}, ${end}, ${step}) r(n)`;
  }

  /** Some of these ids exist, some were deleted, and some are new. */
  #source() {
    const { random } = this;
    const first = Math.max(0, this.#nextId - random.pick([3, 50, 3000, this.#nextId]));
    this.#nextId += random.pick([0, 4, 1500]);
    return this.#rowsIn(first, this.#nextId + 1, random.pick([1, 7, 500]));
  }

  #condition() {
    const { random } = this;
    const id = random.below(this.#nextId + 1);
    return random.pick([
      `t.id = ${id}`,
      `t.id > ${this.#nextId - random.below(20)}`,
      `t.id BETWEEN ${id} AND ${id + random.pick([5, 2000])}`,
      `t.id % ${random.pick([2, 5, 300])} = 1`,
      `t.v < ${random.below(10)} AND t.p = ${random.below(3)}`,
      't.v IS NULL',
      `t.id IN (SELECT id + 1 FROM few WHERE v = ${random.below(100)})`,
      `t.v = ${random.below(100)} AND EXISTS (SELECT 1 FROM names WHERE names.p = t.p)`,
    ]);
  }

  #assignments(value) {
    const { random } = this;
    const optional = [
      `p = (t.p + 1) % 3`,
      "label = 'changed'",
      ...[...this.#extra.keys()].map((name) => `${name} = t.v`),
    ];
    return [`v = ${value}`, ...random.some(optional, 0.3)].join(', ');
  }

  insert() {
    const count = this.random.pick([1, 3, 3, 40, 900, 900, 1500, 6000, 40_000]);
    return { sql: `INSERT INTO t (id, v, label, p) ${this.#newRows(count)}` };
  }

  insertObjects() {
    const { random } = this;
    const rows = random.times(1 + random.below(5), () => ({
      id: this.#nextId++,
      v: random.below(100),
      p: random.below(3),
    }));
    return { rows, peer: `INSERT INTO t (id, v, p) VALUES ${rows.map((row) => `(${Object.values(row)})`)}` };
  }

  overwrite() {
    const insert = `t (id, v, label, p) ${this.#newRows(this.random.pick([2, 3000]))}`;
    return { sql: `INSERT OVERWRITE ${insert}`, peer: `DELETE FROM t; INSERT INTO ${insert}` };
  }

  update() {
    const value = this.random.pick(['(t.v + 1) % 100', 'NULL', '(SELECT max(p) FROM names WHERE names.p < t.p)']);
    return { sql: `UPDATE t SET ${this.#assignments(value)} WHERE ${this.#condition()}` };
  }

  delete() {
    return { sql: `DELETE FROM t WHERE ${this.#condition()}` };
  }

  merge() {
    const { random } = this;
    const source = this.#source();
    this.#nextId++;
    const clauses = random.some(
      [
        `WHEN MATCHED AND s.v < ${random.below(50)} THEN DELETE`,
        `WHEN MATCHED ${random.pick(['', 'AND t.v <> s.v'])} THEN UPDATE SET ${this.#assignments('s.v')}`,
        'WHEN NOT MATCHED AND s.p = 0 THEN INSERT (id, p) VALUES (s.id, 1)',
        'WHEN NOT MATCHED THEN INSERT (id, v, label, p) VALUES (s.id, s.v, s.label, s.p)',
      ],
      0.6,
    );
    if (clauses.length === 0 || random.chance(0.2))
      clauses.push(`WHEN NOT MATCHED BY SOURCE AND t.v = 3 THEN ${random.pick(['DELETE', 'UPDATE SET v = 4'])}`);
    return { sql: `MERGE INTO t USING (${source}) s ON t.id = s.id ${clauses.join(' ')}` };
  }

  /** The few names come back after they were dropped. */
  alter() {
    const { random } = this;
    const [name, other] = random.shuffled(['a', 'b', 'c']);
    const type = this.#extra.get(name);
    const change = (text) => ({ sql: `ALTER TABLE t ${text}`, isAlter: true });
    if (!type) {
      this.#extra.set(name, 'INT');
      return change(`ADD COLUMN ${name} INT ${random.pick(['', `DEFAULT ${random.below(9)}`])}`);
    }
    if (type === 'INT' && random.chance(0.5)) {
      this.#extra.set(name, random.pick(['BIGINT', 'DOUBLE', 'DECIMAL(12, 2)']));
      return change(`ALTER COLUMN ${name} TYPE ${this.#extra.get(name)}`);
    }
    this.#extra.delete(name);
    if (this.#extra.has(other) || random.chance(0.5)) return change(`DROP COLUMN ${name}`);
    this.#extra.set(other, type);
    return change(`RENAME COLUMN ${name} TO ${other}`);
  }

  compact() {
    return { sql: `${this.random.pick(['OPTIMIZE', 'VACUUM'])} t`, peer: '' };
  }

  cache() {
    const { random } = this;
    const name = random.pick(['t', ...RELATIONS]);
    const cache = `CACHE ${random.pick(['', 'LAZY'])} TABLE ${name} OPTIONS ('storageLevel' '${random.pick(LEVELS)}')`;
    return { sql: random.chance(0.85) ? cache : `UNCACHE TABLE ${name}`, peer: '' };
  }
}

export const applyTo = async (session, { sql, rows }, options) =>
  rows ? session.insert('t', rows, options) : (await session.query(sql, options)).metrics;

export class Peer {
  static async open() {
    return Object.assign(new Peer(), {
      duckdb: await (await DuckDBInstance.create(':memory:', { threads: '1' })).connect(),
    });
  }

  /** Gives the count of changed rows, where DuckDB ran the same statement. */
  async apply({ sql, peer = sql }) {
    const result = peer && (await this.duckdb.run(peer));
    return peer === sql && /^(INSERT|UPDATE|DELETE|MERGE)/.test(sql) ? result.rowsChanged : undefined;
  }

  /** The answers that tell the table's present state from others, by their queries. */
  async state() {
    const columns = (await this.duckdb.runAndReadAll('SELECT * FROM t LIMIT 0')).columnNames().slice(4);
    const answers = {};
    for (const sql of RELATIONS.map((relation) => fingerprintOf(relation, columns))) {
      const rows = (await this.duckdb.runAndReadAll(sql)).getRows();
      answers[sql] = rows.map((row) => row.map((value) => (typeof value === 'bigint' ? Number(value) : value)));
    }
    answers['SHOW COLUMNS IN t'] = ['id', 'v', 'label', 'p', ...columns].map((name) => [name]).sort();
    return answers;
  }
}
