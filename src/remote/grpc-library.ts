import { lazyRequire } from '../core/lazy-require.js';

export const grpc = lazyRequire<typeof import('@grpc/grpc-js')>('@grpc/grpc-js');
