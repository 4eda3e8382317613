// Expressions give on vectors of every form and lane what the exact tier gives row by row, errors included.
// VECTOR_CALLS=100000 makes the long run, SEED=2 another one, and ONLY=split keeps the templates that have that text.
import { expect, test } from 'vitest';
import { rootContext } from '../../src/analyzer/analyze.ts';
import { resolveTerm } from '../../src/analyzer/expressions.ts';
import { withScratch } from '../../src/columnar/allocator.ts';
import { sliceBatch } from '../../src/columnar/select.ts';
import { readerOf } from '../../src/columnar/values.ts';
import { SqlError } from '../../src/core/errors.ts';
import { Settings } from '../../src/core/settings.ts';
import { transformUp } from '../../src/core/tree.ts';
import { identityKey } from '../../src/core/values.ts';
import { evaluatorOf } from '../../src/logical/evaluate.ts';
import { columnsIn, conjunctsOf, newColumn } from '../../src/logical/expression.ts';
import { isDeterministic } from '../../src/logical/properties.ts';
import { foldConstants } from '../../src/optimizer/rules/fold-constants.ts';
import { parseDataType, parseExpression } from '../../src/parser/parse.ts';
import { projectionOf } from '../../src/runtime/kernels/expression.ts';
import { selectionOf } from '../../src/runtime/kernels/selection.ts';
import { seeded } from '../support/random.mjs';
import { COLUMNS } from './functions-columns.mjs';
import { anyFormOf } from './functions-forms.mjs';
import { expanded, TEMPLATES } from './functions-templates.mjs';

const CALLS = Number(process.env.VECTOR_CALLS ?? 1500);
const templates = TEMPLATES.filter((template) => template.includes(process.env.ONLY ?? ''));
const columns = Object.entries(COLUMNS).map(([name, [type]]) => ({
  name,
  qualifier: [],
  column: newColumn({ name, type: parseDataType(type), nullable: true }),
}));

/** The result of `work`, or the SqlError that it throws. */
function attempt(work) {
  try {
    return work();
  } catch (error) {
    if (error instanceof SqlError) return error;
    throw error;
  }
}

function resolved(sql, zone) {
  const settings = new Settings().with('spark.sql.session.timeZone', zone);
  const context = rootContext({ settings, routines: () => undefined, parameters: new Map(), database: 'default' });
  const term = parseExpression(sql);
  return attempt(() => resolveTerm(term, { context, columns }));
}

/** Some columns draw from few values, so that their dictionaries are small. */
function drawRows(random, inputs) {
  const rowCount = random.chance(0.02) ? 2500 : random.pick([3, 90, 300]);
  const values = inputs.map(({ name }) => {
    const nullShare = random.pick([0, 0.1, 0.1, 0.6]);
    const draw = () => (random.chance(nullShare) ? null : COLUMNS[name][1](random));
    const few = random.chance(0.3) && random.times(1 + random.below(6), draw);
    return random.times(rowCount, () => (few ? random.pick(few) : draw()));
  });
  return random.times(rowCount, (row) => values.map((column) => column[row]));
}

function exactOutcomes(expr, inputs, rows) {
  const column = ({ id }) => {
    const position = inputs.findIndex((input) => input.id === id);
    return (row) => rows[row][position];
  };
  const evaluate = evaluatorOf(expr, { partition: 0, reserve() {}, column });
  return rows.map((_, row) => attempt(() => evaluate(row)));
}

/** In two batches with the same bases, so that what is remembered from the first is used in the second. */
function batchesOf(random, inputs, rows, others) {
  const valuesAt = (list, position) => list.map((row) => row[position]);
  const vectors = inputs.map(({ type }, i) => anyFormOf(random, valuesAt(rows, i), type, valuesAt(others, i)));
  const whole = { rowCount: rows.length, columns: vectors };
  const cut = random.below(rows.length);
  return [sliceBatch(whole, 0, cut), sliceBatch(whole, cut, rows.length)];
}

/** A lone surrogate, as a JSON escape can make, is replaced on its way into a vector. */
const keyOf = (value) => identityKey(value).replace(/(?<!\\)((?:\\\\)*)\\ud[89a-f]../g, '$1\ufffd');

function faultOf(random, expr) {
  const inputs = columnsIn([expr]);
  const rows = drawRows(random, inputs);
  const outcomes = attempt(() => exactOutcomes(expr, inputs, rows));
  if (outcomes instanceof SqlError) return undefined;
  const fails = (_, row) => outcomes[row] instanceof SqlError;
  const kernels = random.chance(0.8) ? 'always' : 'auto';
  const workAhead = random.pick([0, 9]);
  const task = {
    settings: { kernels, batchRows: 1024 },
    partition: 0,
    workAhead: () => workAhead,
    checkCancelled() {},
  };
  const valuesOf = (batches) => {
    const project = projectionOf([expr], inputs, task);
    return batches.flatMap((batch) =>
      withScratch(() => {
        const read = readerOf(project(batch)[0], expr.type);
        return random.times(batch.rowCount, read);
      }),
    );
  };

  const firstError = outcomes.find(fails);
  if (firstError) {
    const error = attempt(() => valuesOf(batchesOf(random, inputs, rows, [])));
    if (error.condition !== firstError.condition)
      return { expected: firstError.message, got: error.message ?? 'no error' };
  }
  const good = rows.filter((_, row) => !fails(_, row));
  const expected = outcomes.filter((_, row) => !fails(_, row));
  const batches = batchesOf(random, inputs, good, rows.filter(fails));
  const got = valuesOf(batches);
  const wrong = expected.findIndex((value, row) => keyOf(value) !== keyOf(got[row]));
  if (wrong >= 0) return { row: keyOf(good[wrong]), expected: keyOf(expected[wrong]), got: keyOf(got[wrong]) };

  // A filter tests no further conjunct after a NULL, and so would draw fewer random numbers.
  if (expr.type.kind !== 'boolean' || !isDeterministic(expr)) return undefined;
  const select = selectionOf(conjunctsOf(expr), inputs, task);
  const passed = batches.flatMap((batch, i) =>
    withScratch(() =>
      [...(select(batch) ?? random.times(batch.rowCount, (row) => row))].map((row) => row + i * batches[0].rowCount),
    ),
  );
  const wanted = expected.flatMap((value, row) => (value === true ? row : []));
  return String(passed) === String(wanted) ? undefined : { expected: String(wanted), got: String(passed) };
}

test(`${CALLS} expressions on vectors`, { timeout: 0 }, () => {
  const random = seeded(Number(process.env.SEED ?? 1));
  const faults = [];
  let checkedCount = 0;
  for (let i = 0; i < CALLS && faults.length < 30; i++) {
    const sql = expanded(random, templates[i % templates.length]);
    const zone = random.pick(['UTC', 'Europe/London', '-03:30']);
    const written = resolved(sql, zone);
    if (written instanceof SqlError) continue;
    const expr = random.chance(0.8) ? transformUp(written, foldConstants) : written;
    checkedCount++;
    try {
      const fault = faultOf(random, expr);
      if (fault) faults.push(`${sql} in ${zone}: ${JSON.stringify(fault)}`);
    } catch (error) {
      faults.push(`${sql} in ${zone}: ${error.stack.split('\n').slice(0, 4).join(' ')}`);
    }
  }
  expect(faults).toEqual([]);
  // The others have arguments of types that the function does not take.
  expect(checkedCount).toBeGreaterThan(CALLS * 0.7);
});
