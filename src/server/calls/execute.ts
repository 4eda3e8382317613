// ExecutePlan, and the calls that steer an operation once it has begun.

import { randomUUID } from 'node:crypto';
import { SqlError } from '../../core/errors.js';
import { MAX_TIMER_MS } from '../../engine/restrictions.js';
import { isUuid } from '../../remote/connection-string.js';
import type { Message } from '../../remote/protocol.js';
import type { Caller } from '../caller.js';
import type { Operation, ResponseStream } from '../operation.js';
import type { Text, WirePlan } from '../plans/messages.js';
import { required } from '../plans/messages.js';
import type { Addressed } from '../sessions.js';
import { Action } from './action.js';
import { runCommand } from './commands.js';
import { relationOutputs, rowResponses } from './results.js';

type OfOperation = Addressed & Readonly<{ operationId: string }>;
type ExecuteRequest = OfOperation &
  Readonly<{
    plan: WirePlan;
    tags: readonly string[];
    options: readonly Readonly<{ reattachable: Readonly<{ isSet: boolean }> | null }>[];
  }>;

/** Gives the responses with rows, and returns the fields of the last one. */
async function* responsesTo({ root, command }: WirePlan, action: Action): AsyncGenerator<Message, Message> {
  if (command) return runCommand(command, action);
  return yield* rowResponses(relationOutputs(required(root, 'a plan that is not compressed'), action));
}

export function execute(request: ExecuteRequest, caller: Caller, stream: ResponseStream): void {
  const session = caller.open(request);
  const plan = required(request.plan, 'a plan');
  const operationId = request.operationId || randomUUID();
  if (!isUuid(operationId)) throw new SqlError('INVALID_HANDLE.FORMAT', 'The id of an operation must be a UUID.');
  const isReattachable = request.options.some(({ reattachable }) => reattachable?.isSet);
  const reattachMs = isReattachable ? Math.min(caller.sessions.limits.reconnectSeconds * 1000, MAX_TIMER_MS) : 0;
  const spec = { header: { ...caller.header, operationId }, tags: request.tags, reattachMs };
  const operation = session.operations.start(operationId, spec, async function* (options) {
    const action = new Action(session, options);
    const result = yield* responsesTo(plan, action);
    const report = action.report();
    // A command's result and the mark of the end are choices of one field, and so need a response each.
    if (Object.keys(result).length === 0) return yield { ...report, complete: {} };
    yield { ...result, ...report };
    yield { complete: {} };
  });
  operation.attach(stream);
}

export function reattach(
  request: OfOperation & { lastResponseId: string },
  caller: Caller,
  stream: ResponseStream,
): void {
  caller.open(request).operations.require(request.operationId).attach(stream, request.lastResponseId);
}

export function releaseOperation(request: OfOperation & { until: Text | null }, caller: Caller): Message {
  const operation = caller.find(request)?.operations.find(request.operationId);
  if (request.until) operation?.releaseUntil(request.until.text);
  else operation?.release();
  return {};
}

export function interrupt(request: OfOperation & { scope: string; tag: string }, caller: Caller): Message {
  const { scope, tag, operationId } = request;
  const isMeant = (id: string, { tags }: Operation) =>
    scope === 'ALL' || (scope === 'TAG' && tags.includes(tag)) || (scope === 'OPERATION' && id === operationId);
  return { operationIds: caller.find(request)?.operations.interrupt(isMeant) ?? [] };
}
