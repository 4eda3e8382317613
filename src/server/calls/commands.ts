// The commands of ExecutePlan. Each gives the fields of its result, if it has one.

import { randomUUID } from 'node:crypto';
import { viewName } from '../../api/dataframe/actions.js';
import { batchSourceOf } from '../../api/inserted-rows.js';
import { GLOBAL_DATABASE } from '../../catalog/definitions.js';
import { insertBatches } from '../../commands/insert.js';
import type { Output } from '../../commands/output.js';
import { frameViewOf, putTemporary } from '../../commands/temporary.js';
import { SqlError } from '../../core/errors.js';
import { StorageLevel } from '../../core/storage-level.js';
import { subjectOfFrame, subjectOfInsert } from '../../engine/subject.js';
import { frameOf } from '../../logical/frame-syntax.js';
import { parseName } from '../../parser/parse.js';
import type { Message } from '../../remote/protocol.js';
import { encode } from '../../remote/protocol.js';
import { ipcOfBatches } from '../../remote/rows.js';
import { levelOfWire } from '../../remote/types.js';
import type { Commands, OneOf, Relation } from '../plans/messages.js';
import { decodeRequest } from '../plans/messages.js';
import { refusalOf } from '../plans/refusals.js';
import { sqlRequestOf } from '../plans/sql.js';
import { arrowTableOf } from '../uploads.js';
import type { Action } from './action.js';
import { sqlOutputs } from './results.js';
import { mergeInto, write, writeTo } from './writes.js';

/** A query is only checked, and handed back as the DataFrame. Any other statement runs now, and its rows are the DataFrame. */
async function runSql({ relation: encoded }: Commands['sql'], action: Action): Promise<Message> {
  const request = await sqlRequestOf(decodeRequest<Relation>('Relation', encoded), action.translation);
  const { statement, ...source } = request;
  if (statement.kind === 'Query') {
    try {
      await action.prepare((context) => context.analyze(frameOf(statement.query, [], source)));
    } catch (error) {
      action.session.runner.log.noteRefused(source.sql, error);
      throw error;
    }
    return { sqlResult: { relation: encoded } };
  }
  const outputs: Output[] = [];
  for await (const output of sqlOutputs(request, action)) outputs.push(output);
  const [{ schema, batches }] = outputs;
  const localRows = schema.length > 0 ? { data: ipcOfBatches(batches, schema) } : { schema: 'STRUCT<>' };
  return { sqlResult: { relation: encode('Relation', { localRows }) } };
}

async function createView({ input, name, isGlobal, replaces }: Commands['createView'], action: Action): Promise<void> {
  const query = await action.frameOf(input);
  await action.prepare(async (context) => {
    await context.analyze(query);
    const view = frameViewOf(viewName(name).toLowerCase(), query, context.session);
    await putTemporary(isGlobal ? { ...view, database: GLOBAL_DATABASE } : view, replaces, context);
  });
}

async function checkpoint(
  { input, isLocal, isEager, level }: Commands['checkpoint'],
  action: Action,
): Promise<Message> {
  const { backend, checkpoints } = action.session;
  const frame = await action.frameOf(input);
  const localLevel = level ? levelOfWire(level) : StorageLevel.MEMORY_AND_DISK;
  if (localLevel === StorageLevel.NONE)
    throw new SqlError('INVALID_ARGUMENT', 'A checkpoint needs a storage level other than NONE.');
  const request = { isEager, level: isLocal ? localLevel : undefined };
  const id = randomUUID();
  const subject = subjectOfFrame(frame, 'Checkpoint of a DataFrame');
  checkpoints.set(id, await action.run(subject, (context) => backend.checkpointIn(context, frame, request)));
  return { checkpoint: { relationId: { text: id } } };
}

export async function runCommand(command: OneOf<Commands>, action: Action): Promise<Message> {
  switch (command.kind) {
    case 'sql':
      return runSql(command.sql, action);
    case 'checkpoint':
      return checkpoint(command.checkpoint, action);
    case 'dropCheckpoint':
      // A view or a cache may still read it, so its rows go when it is garbage collected.
      action.session.checkpoints.delete(command.dropCheckpoint.relationId?.text);
      break;
    case 'createView':
      await createView(command.createView, action);
      break;
    case 'write':
      await write(command.write, action);
      break;
    case 'writeTo':
      await writeTo(command.writeTo, action);
      break;
    case 'merge':
      await mergeInto(command.merge, action);
      break;
    case 'insert': {
      const { table, rows, omitted } = command.insert;
      const source = batchSourceOf(arrowTableOf(rows), omitted);
      await action.run(subjectOfInsert(table), (context) =>
        insertBatches({ parts: parseName(table) }, source, context),
      );
      break;
    }
    default:
      throw refusalOf(command.kind);
  }
  return {};
}
