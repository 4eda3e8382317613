// The inspector of a session on a cluster, which has no store, cache history or advice to show.

import { LocalBackend } from '../api/dataframe/local/local-backend.js';
import { localOnly } from '../api/remote/local-only.js';
import type { RemoteBackend } from '../api/remote/remote-backend.js';
import { HIDDEN_VIEW_PREFIX } from '../api/remote/statements.js';
import { Session } from '../api/session.js';
import type { Output } from '../commands/output.js';
import type { Field } from '../core/types.js';
import type { QueryOptions } from '../engine/statement-runner.js';
import { frameOf } from '../logical/frame-syntax.js';
import { parseQuery } from '../parser/parse.js';
import { type Inspector, LocalInspector, type Relation } from './inspector.js';

class RemoteInspector implements Inspector {
  readonly lastQuery = undefined;
  readonly volatileCatalog = undefined;

  constructor(
    readonly session: Session,
    private readonly backend: RemoteBackend,
  ) {}

  get engine(): never {
    throw localOnly('Looking into the store or saving it (.cache, .save)');
  }

  get place(): string {
    return `${this.backend.isHearth ? 'Hearth' : 'Spark'} at ${this.backend.address}`;
  }

  get settings() {
    return this.backend.settings;
  }

  stream(sql: string, options: QueryOptions): AsyncGenerator<Output> {
    return this.backend.outputs(sql, options);
  }

  reduce<T>(sql: string, options: QueryOptions, reduce: (outputs: AsyncIterable<Output>) => Promise<T>): Promise<T> {
    return reduce(this.stream(sql, options));
  }

  schemaOf(sql: string): Promise<readonly Field[]> {
    const frame = frameOf(parseQuery(sql), [], { sql, parameters: new Map() });
    return this.backend.schema(this.backend.admit(frame));
  }

  async advice() {
    return [];
  }

  async relations(): Promise<Relation[]> {
    const list = async (sql: string) => (await this.session.query(sql)).arrays() as [string, string, boolean][];
    const [all, views] = await Promise.all([list('SHOW TABLES'), list('SHOW VIEWS')]);
    return all
      .filter(([, name]) => !name.startsWith(HIDDEN_VIEW_PREFIX))
      .map(([database, name, isTemporary]) => {
        const isView = views.some((view) => view[0] === database && view[1] === name);
        return { name: [name], kind: isTemporary ? 'temporary view' : isView ? 'view' : 'table', entry: undefined };
      });
  }
}

export function inspectorOf(session: Session): Inspector {
  const backend = Session.backendOf(session);
  return backend instanceof LocalBackend
    ? new LocalInspector(session, backend.runner)
    : new RemoteInspector(session, backend);
}
