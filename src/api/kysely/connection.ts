// Runs Kysely's compiled queries in a session.
import type { RecordBatch } from 'apache-arrow';
import type { CompiledQuery, DatabaseConnection } from 'kysely';
import { batchOfArrow, fieldsOfArrow } from '../../columnar/arrow-import.js';
import type { TimeZone } from '../../core/time-zone.js';
import type { Parameter } from '../../engine/parameters.js';
import { jsRowsOf, objectMakerFor } from '../results/js-rows.js';
import type { ValueOptions } from '../results/js-values.js';
import type { Row } from '../results/result.js';
import { refuseRepeatedNames } from '../results/result.js';
import { Session } from '../session.js';

const optionsOf = ({ parameters }: CompiledQuery) => ({ params: parameters as readonly Parameter[] });

function objectsOf(batch: RecordBatch, zone: () => TimeZone, options: ValueOptions): Row[] {
  const fields = fieldsOfArrow(batch.schema);
  refuseRepeatedNames(fields);
  return jsRowsOf([batchOfArrow(batch)], fields, zone, options, objectMakerFor(fields));
}

export function connectionTo(session: Session, valueOptions: ValueOptions): DatabaseConnection {
  return {
    async executeQuery<R>(query: CompiledQuery) {
      const result = await session.query<R>(query.sql, optionsOf(query));
      const { insertedRows, updatedRows, deletedRows } = result.metrics;
      const counts = [insertedRows, updatedRows, deletedRows].filter((count) => count !== undefined);
      if (counts.length === 0) return { rows: result.rows(valueOptions) };
      return { rows: result.rows(valueOptions), numAffectedRows: BigInt(counts.reduce((sum, count) => sum + count)) };
    },

    async *streamQuery<R>(query: CompiledQuery) {
      const zone = Session.backendOf(session).timeZone();
      for await (const batch of session.stream(query.sql, optionsOf(query)))
        yield { rows: objectsOf(batch, () => zone, valueOptions) as R[] };
    },
  };
}
