// The entry point `hearth-sql/kysely`.
import {
  type DatabaseConnection,
  type DatabaseIntrospector,
  type Dialect,
  type DialectAdapter,
  DialectAdapterBase,
  type Driver,
  type QueryCompiler,
} from 'kysely';
import { SqlError, unsupported } from '../../core/errors.js';
import { ANY_VALUE, checkOptions, VALUE_OPTIONS } from '../option-checks.js';
import type { ValueOptions } from '../results/js-values.js';
import type { Session } from '../session.js';
import { SparkCompiler } from './compiler.js';
import { connectionTo } from './connection.js';
import { CatalogIntrospector } from './introspector.js';

/** The other options are those of `rows()`. */
export type HearthDialectOptions = ValueOptions & Readonly<{ session: Session }>;

const refuseTransaction = () => Promise.reject(unsupported('A transaction of several statements'));
const refuseMigration = () => Promise.reject(unsupported("Kysely's Migrator, which needs primary keys,"));
const doNothing = async () => {};

class Adapter extends DialectAdapterBase {
  acquireMigrationLock = refuseMigration;
  releaseMigrationLock = doNothing;
}

/** The session stays its owner's: `destroy()` does not close it. */
export class HearthDialect implements Dialect {
  readonly #session: Session;
  readonly #connection: DatabaseConnection;

  constructor(options: HearthDialectOptions) {
    checkOptions('HearthDialect', options, { session: ANY_VALUE, ...VALUE_OPTIONS });
    if (typeof options?.session?.query !== 'function')
      throw new SqlError('INVALID_ARGUMENT', 'HearthDialect takes { session }, with a session that is open.');
    const { session, ...valueOptions } = options;
    this.#session = session;
    this.#connection = connectionTo(session, valueOptions);
  }

  /** A session's statements may overlap, so all share one connection. */
  createDriver(): Driver {
    return {
      init: doNothing,
      acquireConnection: async () => this.#connection,
      releaseConnection: doNothing,
      beginTransaction: refuseTransaction,
      commitTransaction: refuseTransaction,
      rollbackTransaction: doNothing,
      destroy: doNothing,
    };
  }

  createQueryCompiler(): QueryCompiler {
    return new SparkCompiler();
  }

  createAdapter(): DialectAdapter {
    return new Adapter();
  }

  createIntrospector(): DatabaseIntrospector {
    return new CatalogIntrospector(this.#session);
  }
}
