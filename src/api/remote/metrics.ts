// A result's metrics, from those of Spark's operators.
import type { Message, Operator } from '../../remote/protocol.js';
import type { Metrics } from '../../runtime/scheduler/execution.js';

const READS_CACHE = /^(InMemoryTableScan|Scan In-memory table)/;
const READS_SOURCE = /^(Batch)?Scan (?!In-memory|OneRowRelation|ExistingRDD)/;

/** A Hearth server reports its metrics as they are, as the measures of one operator. */
const OWN_OPERATOR = 'Hearth';

export function operatorOf(metrics: Metrics): Message {
  const measures = Object.entries(metrics).map(([name, value]) => [
    name,
    { name, value: Math.round(value), type: 'sum' },
  ]);
  return { name: OWN_OPERATOR, measures: Object.fromEntries(measures) };
}

export function metricsOf(reported: readonly Operator[], elapsedMs: number): Metrics {
  const own = reported.find(({ name }) => name === OWN_OPERATOR);
  if (own) {
    const values = Object.entries(own.measures).map(([name, measure]) => [name, measure!.value]);
    return { ...Object.fromEntries(values), elapsedMs };
  }
  // A reused stage is reported once for each use.
  const operators = [...new Map(reported.map((operator) => [operator.id, operator])).values()];
  const total = (measure: string, pattern = /^/) =>
    operators.reduce(
      (sum, { name, measures }) => sum + (pattern.test(name) ? Math.max(0, measures[measure]?.value ?? 0) : 0),
      0,
    );
  return {
    elapsedMs,
    sourceRows: total('numOutputRows', READS_SOURCE),
    cacheRows: total('numOutputRows', READS_CACHE),
    recomputedPartitions: 0,
    spilledBytes: total('spillSize'),
    peakBytes: total('peakMemory'),
  };
}
