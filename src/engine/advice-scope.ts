// A session as the cache's advisor sees it.

import type { AdviceScope } from '../cache/advice/advisor.js';
import { parseQuery } from '../parser/parse.js';
import type { StatementContext } from './statement-context.js';

export function adviceScopeOf(context: StatementContext): AdviceScope {
  const { engine, session, loader, settings } = context;
  const objects = () => [...session.temporary.values(), ...loader.snapshot.objects.values()];
  return {
    cache: engine.cache,
    pool: engine.runtime.pool,
    settings,
    history: session.history,
    takenNames: () => new Set([...engine.restoredViews.keys(), ...objects().map(({ name }) => name)]),
    nameOf(origin) {
      const object = objects().find(({ id }) => id === origin);
      if (!object) return undefined;
      const isFoundByName = !object.database || loader.find([object.name]) === object;
      return isFoundByName ? [object.name] : [object.database!, object.name];
    },
    check: (sql) => context.analyze(parseQuery(sql)),
  };
}
