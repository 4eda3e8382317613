// The calls of the protocol on gRPC. Messages pass through it as bytes, so that one which cannot be read gets a named error.
import type {
  Server,
  ServerReadableStream,
  ServerUnaryCall,
  ServerWritableStream,
  sendUnaryData,
  UntypedHandleCall,
} from '@grpc/grpc-js';
import { unsupported } from '../core/errors.js';
import type { Message } from '../remote/protocol.js';
import { encode, methodOf } from '../remote/protocol.js';
import { Caller } from './caller.js';
import { analyzePlan } from './calls/analyze.js';
import { receiveUploads, uploadStatus } from './calls/artifacts.js';
import { configure } from './calls/config.js';
import { execute, interrupt, reattach, releaseOperation } from './calls/execute.js';
import type { ResponseStream } from './operation.js';
import type { Addressed, Sessions } from './sessions.js';

const asIs = (bytes: Buffer) => bytes;

type Handler<Request> = (request: Request, caller: Caller) => Message | Promise<Message>;
type Streamer<Request> = (request: Request, caller: Caller, stream: ResponseStream) => void;
type Binding = (sessions: Sessions, method: ReturnType<typeof methodOf>) => UntypedHandleCall;

async function answer(
  caller: Caller,
  type: string,
  respond: sendUnaryData<Buffer>,
  work: () => Message | Promise<Message>,
) {
  try {
    const response = await work();
    respond(null, encode(type, { ...response, ...caller.header }));
  } catch (error) {
    respond(caller.statusOf(error));
  }
}

const unary =
  <Request extends Addressed>(handle: Handler<Request>): Binding =>
  (sessions, { requestType, responseType }) =>
  (call: ServerUnaryCall<Buffer, Buffer>, respond: sendUnaryData<Buffer>) => {
    const caller = new Caller(sessions, call);
    return answer(caller, responseType, respond, () => handle(caller.read(requestType, call.request), caller));
  };

const receiving =
  <Request extends Addressed>(handle: Handler<AsyncIterable<Request>>): Binding =>
  (sessions, { requestType, responseType }) =>
  (call: ServerReadableStream<Buffer, Buffer>, respond: sendUnaryData<Buffer>) => {
    const caller = new Caller(sessions, call);
    async function* requests() {
      for await (const bytes of call) yield caller.read<Request>(requestType, bytes);
    }
    return answer(caller, responseType, respond, () => handle(requests(), caller));
  };

const streaming =
  <Request extends Addressed>(handle: Streamer<Request>): Binding =>
  (sessions, { requestType }) =>
  (call: ServerWritableStream<Buffer, Buffer>) => {
    const caller = new Caller(sessions, call);
    const stream: ResponseStream = {
      signal: caller.signal,
      write: (bytes, onTaken) => call.write(bytes, (error?: Error | null) => error || onTaken()),
      end: (error) => (error === undefined ? call.end() : call.emit('error', caller.statusOf(error))),
    };
    try {
      handle(caller.read(requestType, call.request), caller, stream);
    } catch (error) {
      stream.end(error);
    }
  };

const CALLS: Readonly<Record<string, Binding>> = {
  ExecutePlan: streaming(execute),
  ReattachExecute: streaming(reattach),
  ReleaseExecute: unary(releaseOperation),
  Interrupt: unary(interrupt),
  AnalyzePlan: unary(analyzePlan),
  Config: unary(configure),
  AddArtifacts: receiving(receiveUploads),
  ArtifactStatus: unary(uploadStatus),
  FetchErrorDetails: unary(
    (request: Addressed & { errorId: string }, caller) => caller.find(request)?.errors.get(request.errorId) ?? {},
  ),
  ReleaseSession: unary(async (request, { sessions }) => {
    await sessions.release(request);
    return {};
  }),
  CloneSession: unary(() => {
    throw unsupported('Cloning a session');
  }),
};

export function addService(server: Server, sessions: Sessions): void {
  const codecs = {
    requestSerialize: asIs,
    requestDeserialize: asIs,
    responseSerialize: asIs,
    responseDeserialize: asIs,
  };
  for (const [name, bind] of Object.entries(CALLS)) {
    const method = methodOf(name);
    const { path, requestStream, responseStream } = method;
    server.addService(
      { [name]: { path, requestStream, responseStream, ...codecs } },
      { [name]: bind(sessions, method) },
    );
  }
}
