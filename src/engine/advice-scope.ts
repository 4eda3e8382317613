// A session as the cache's advisor sees it.

import type { AdviceScope } from '../cache/advice/scope.js';
import { DEFAULT_DATABASE } from '../catalog/definitions.js';
import { parseQuery } from '../parser/parse.js';
import type { StatementContext } from './statement-context.js';

export function adviceScopeOf(context: StatementContext): AdviceScope {
  const { engine, session, loader, settings } = context;
  const objects = () => [
    ...session.temporary.values(),
    ...loader.snapshot.objects.values(),
    ...engine.globalViews.values(),
    ...engine.restoredViews.values(),
  ];
  return {
    cache: engine.cache,
    pool: engine.runtime.pool,
    settings,
    history: session.history,
    takenNames: () => new Set(objects().map(({ name }) => name)),
    nameOf(origin) {
      const object = objects().find(({ id }) => id === origin);
      if (!object) return undefined;
      const { database, name } = object;
      // Outside the default database a name keeps its database, so that it means the same after a USE.
      const bare = !database || database === DEFAULT_DATABASE ? [[name]] : [];
      return [...bare, ...(database ? [[database, name]] : [])].find((parts) => loader.find(parts) === object);
    },
    analyze: (sql) => context.analyze(parseQuery(sql)),
  };
}
