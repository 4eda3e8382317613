// The rows of a relation, and the responses that carry them.

import { valueTerm } from '../../api/dataframe/column.js';
import { showHtml, showText, withClosingLineBreak } from '../../api/dataframe/show.js';
import { sliceBatch } from '../../columnar/select.js';
import { copiedBytesOfAll } from '../../columnar/sizes.js';
import { batchOf } from '../../columnar/values.js';
import type { Batch } from '../../columnar/vector.js';
import type { Output } from '../../commands/output.js';
import { streamQuery } from '../../commands/query.js';
import { runStatement } from '../../commands/run.js';
import { toSqlError } from '../../core/errors.js';
import type { DataType, Field } from '../../core/types.js';
import { field, STRING } from '../../core/types.js';
import { MAX_INT } from '../../core/values.js';
import { subjectOfFrame } from '../../engine/subject.js';
import { frameOf } from '../../logical/frame-syntax.js';
import type { Message } from '../../remote/protocol.js';
import { ipcOfBatches } from '../../remote/rows.js';
import { wireSchemaOf } from '../../remote/types.js';
import type { Relation, Show } from '../plans/messages.js';
import type { SqlRequest } from '../plans/sql.js';
import { sqlIn, sqlRequestOf } from '../plans/sql.js';
import type { Action } from './action.js';
import { answerCatalog } from './catalog.js';

/** A response is about this large at most, unless one row is larger. */
const RESPONSE_BYTES = 2 << 20;

async function shown({ input, count }: Show, action: Action) {
  const from = await action.frameOf(input);
  // One more row tells that there are more.
  const rowCount = Math.max(0, Math.min(count, MAX_INT - 2));
  const query = frameOf({ kind: 'Limit', from, limit: valueTerm(rowCount + 1) }, [from]);
  const output = await action.runStatement({ kind: 'Query', query });
  return { rowCount, rows: { ...output, zone: () => action.session.backend.timeZone() } };
}

/** Not `outputOfRows`, which would mask the values that look like secrets. */
const textOutput = (name: string, text: string): Output => ({
  schema: [field(name, STRING, false)],
  batches: [batchOf([[text]], [STRING])],
});

/** Errors point into the statement's text. */
export async function* sqlOutputs({ statement, sql, parameters }: SqlRequest, action: Action): AsyncIterable<Output> {
  try {
    if (statement.kind === 'Query')
      yield* action.stream({ sql }, (context) => streamQuery(statement, context.withParameters(parameters)));
    else yield await action.run({ sql }, (context) => runStatement(statement, context.withParameters(parameters)));
  } catch (error) {
    throw toSqlError(error).locate(sql);
  }
}

/** Gives at least one output, so that a result without rows still has its schema. */
export async function* relationOutputs(relation: Relation, action: Action): AsyncIterable<Output> {
  if (relation.kind === 'catalog') return yield await answerCatalog(relation.catalog, action);
  if (relation.kind === 'showText') {
    const { maxLength, isVertical } = relation.showText;
    const { rows, rowCount } = await shown(relation.showText, action);
    return yield textOutput('show_string', withClosingLineBreak(showText(rows, rowCount, maxLength, isVertical)));
  }
  if (relation.kind === 'showHtml') {
    const { rows, rowCount } = await shown(relation.showHtml, action);
    return yield textOutput('html_string', showHtml(rows, rowCount, relation.showHtml.maxLength));
  }
  if (sqlIn(relation)) {
    const request = await sqlRequestOf(relation, action.translation);
    // A query with a plan id is a DataFrame, which has its own seeds and may be persisted.
    const isFrame = request.statement.kind === 'Query' && relation.common?.planId !== undefined;
    if (!isFrame) return yield* sqlOutputs(request, action);
  }
  const query = await action.frameOf(relation);
  yield* action.stream(subjectOfFrame(query), (context) => streamQuery({ kind: 'Query', query }, context));
}

function* slicesOf(batch: Batch): Iterable<Batch> {
  const sliceCount = Math.max(1, Math.ceil(copiedBytesOfAll(batch.columns) / RESPONSE_BYTES));
  const sliceRows = Math.ceil(batch.rowCount / sliceCount);
  for (let start = 0; start < batch.rowCount; start += sliceRows) yield sliceBatch(batch, start, start + sliceRows);
}

/** PyArrow cannot convert a struct in which a name repeats. Spark numbers such fields, and the schema has their true names. */
function withDistinctNames(type: DataType): DataType {
  if (type.kind === 'array') return { ...type, element: withDistinctNames(type.element) };
  if (type.kind === 'map') return { ...type, key: withDistinctNames(type.key), value: withDistinctNames(type.value) };
  if (type.kind !== 'struct') return type;
  const names = type.fields.map(({ name }) => name);
  const fields = type.fields.map((child, position) => {
    const isRepeated = names.indexOf(child.name) !== names.lastIndexOf(child.name);
    const number = () => names.slice(0, position).filter((name) => name === child.name).length;
    return {
      ...child,
      name: isRepeated ? `${child.name}_${number()}` : child.name,
      type: withDistinctNames(child.type),
    };
  });
  return { ...type, fields };
}

const arrowColumnsOf = (columns: readonly Field[]) =>
  columns.map((column) => ({ ...column, type: withDistinctNames(column.type) }));

/** The first response has the schema. PySpark needs a batch even if there are no rows. */
export async function* rowResponses(outputs: AsyncIterable<Output>): AsyncGenerator<Message, Message> {
  let startOffset = 0;
  let columns: readonly Field[] = [];
  const responseOf = (batches: readonly Batch[], rowCount: number) => ({
    schema: startOffset === 0 ? wireSchemaOf(columns) : undefined,
    rows: { rowCount, startOffset, data: ipcOfBatches(batches, arrowColumnsOf(columns)) },
  });
  for await (const { schema, batches } of outputs) {
    columns = schema;
    for (const slice of batches.flatMap((batch) => [...slicesOf(batch)])) {
      yield responseOf([slice], slice.rowCount);
      startOffset += slice.rowCount;
    }
  }
  if (startOffset === 0) yield responseOf([], 0);
  return {};
}
