import { SqlError } from '../../core/errors.js';

export const writeFailed = (error: Error) =>
  error instanceof SqlError
    ? error
    : new SqlError('TASK_WRITE_FAILED', `Writing failed: ${error.message}`, undefined, { cause: error });
