// Tells whether a query was planned, by whether the optimizer got to work on it.
import { subscribe } from 'node:diagnostics_channel';

let prunings = 0;
subscribe('hearth:optimizer', ({ rule }) => {
  if (rule === 'pruneColumns') prunings++;
});

/** It sees only the planning of queries that leave out some column, and takes one query at a time. */
export async function outcomeOf(session, sql, params) {
  const before = prunings;
  try {
    const result = await session.query(sql, { params });
    const { sourceRows, cacheRows } = result.metrics;
    return { answer: result.format('csv'), read: { sourceRows, cacheRows }, wasPlanned: prunings > before };
  } catch ({ condition, message }) {
    return { answer: { condition, message }, wasPlanned: prunings > before };
  }
}
