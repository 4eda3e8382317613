// Runs random queries on several engines, and reports those whose answers differ.
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { seeded } from '../support/random.mjs';
import { forHearth } from './dialects.mjs';
import { CONFIGURATIONS, openDuckDb, openHearth } from './engines.mjs';
import { drawPartitioned, drawStatement } from './queries.mjs';
import { drawTables } from './tables.mjs';

export const QUERIES_PER_SEED = 200;

/** Whether a row that overflows is ever computed depends on the plan, so such a query has no one answer. */
const OVERFLOW = /OVERFLOW|NUMERIC_VALUE_OUT_OF_RANGE/;

const outcomeOf = (engine, sql, options) =>
  engine.rowsOf(sql, options).then(
    (rows) => ({ rows }),
    (error) => ({ error, overflows: OVERFLOW.test(error.condition) }),
  );

function differenceOf(expected, actual, isOrdered) {
  if (actual.error)
    return actual.overflows
      ? undefined
      : `${actual.error.message}\n${actual.error.cause?.stack ?? actual.error.cause ?? ''}`;
  const [left, right] = [expected, actual].map(({ rows }) => (isOrdered ? rows : rows.toSorted()));
  const longer = left.length > right.length ? left : right;
  const row = longer.findIndex((_, i) => left[i] !== right[i]);
  return row < 0
    ? undefined
    : `row ${row}: ${left[row]} (of ${left.length}) against ${right[row]} (of ${right.length})`;
}

export class Comparison {
  counts = { queries: 0, overflowed: 0, withRows: 0, againstDuckDb: 0, partitioned: 0 };
  faults = [];

  static async open(folder) {
    const hearths = {};
    for (const [name, configuration] of Object.entries(CONFIGURATIONS)) hearths[name] = await openHearth(configuration);
    return Object.assign(new Comparison(), { folder, hearths, duckdb: await openDuckDb() });
  }

  /** A seed fixes the tables, the queries, and the two configurations that are compared with the plain one. */
  async runSeed(seed, largeRows) {
    const random = seeded(seed);
    const [tables, folder] = [drawTables(random, largeRows), join(this.folder, String(seed))];
    const names = Object.keys(CONFIGURATIONS).slice(1);
    const others = [0, 1].map((i) => names[(2 * seed + i) % names.length]);
    for (const engine of [this.duckdb, ...['plain', ...others].map((name) => this.hearths[name])])
      await engine.load(tables, folder, random);
    for (let index = 0; index < QUERIES_PER_SEED; index++) {
      const query = random.chance(0.12) ? drawPartitioned(random, tables) : drawStatement(random, tables);
      const fault = await this.check(query, others[index % 2]);
      if (fault) this.faults.push({ seed, index, fault, sql: forHearth(query.sql) });
    }
    rmSync(folder, { recursive: true });
  }

  async check({ sql, whole, isOrdered, isPortable }, other) {
    const { counts, hearths, duckdb } = this;
    counts.queries++;
    const plain = await outcomeOf(hearths.plain, sql);
    if (plain.overflows) counts.overflowed++;
    if (plain.error) return differenceOf(undefined, plain);
    counts.withRows += Number(plain.rows.length > 0);
    const against = (name, outcome) => {
      const difference = differenceOf(plain, outcome, isOrdered);
      return difference && `${name}: ${difference}`;
    };
    const fault = against(other, await outcomeOf(hearths[other], sql));
    if (fault) return fault;
    if (whole) {
      counts.partitioned++;
      return against('without the condition', await outcomeOf(hearths.plain, whole));
    }
    const peer = isPortable ? await outcomeOf(duckdb, sql) : undefined;
    if (!peer?.rows) return undefined;
    counts.againstDuckDb++;
    const dispute = against('DuckDB', peer);
    return dispute && against('DuckDB', await outcomeOf(duckdb, sql, { isOptimized: false })) && dispute;
  }

  async close() {
    for (const engine of [this.duckdb, ...Object.values(this.hearths)]) await engine.close();
  }
}
