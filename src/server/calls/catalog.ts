// `spark.catalog`. Each request is a relation, whose rows are the answer.

import { CATALOG_NAME, GLOBAL_DATABASE } from '../../catalog/definitions.js';
import type { ListedFunction } from '../../commands/catalog-listings.js';
import {
  describedColumns,
  describedDatabases,
  describedFunctions,
  describedTables,
  functionsIn,
  isTableCached,
  listCatalog,
} from '../../commands/catalog-listings.js';
import { requireDatabase } from '../../commands/databases.js';
import type { Output } from '../../commands/output.js';
import { outputOfRows, outputOfTexts } from '../../commands/output.js';
import { runStatement } from '../../commands/run.js';
import { matcherOf } from '../../commands/show.js';
import { SqlError } from '../../core/errors.js';
import { BOOLEAN, field, STRING } from '../../core/types.js';
import type { StatementContext } from '../../engine/statement-context.js';
import type { ObjectName, Statement } from '../../logical/statement.js';
import type { Options, QualifiedName } from '../../logical/syntax.js';
import { parseName } from '../../parser/parse.js';
import { levelOfWire } from '../../remote/types.js';
import type { CatalogRequests, Member, OneOf, Text } from '../plans/messages.js';
import { optionsOf } from '../plans/messages.js';
import { refusalOf } from '../plans/refusals.js';
import { fieldsIn, typeOf } from '../plans/types.js';
import type { Action } from './action.js';

const answerOf = (value: boolean | string): Output =>
  outputOfRows([field('value', typeof value === 'string' ? STRING : BOOLEAN, false)], [[value]]);

const nameOf = ({ text }: Text): ObjectName => ({ parts: parseName(text) });
const memberOf = ({ name, database }: Member): ObjectName => ({
  parts: database === undefined ? parseName(name) : [database, name],
});

/** Gives nothing for a function or a database that does not exist. */
function functionNamed({ parts }: ObjectName, context: StatementContext): ListedFunction | undefined {
  const [database, name] = context.loader.qualify(parts);
  if (!context.loader.snapshot.databases.has(database)) return undefined;
  const isMeant = (found: ListedFunction) =>
    found.name === name && (parts.length === 1 || found.database !== undefined);
  return functionsIn({ parts: [database] }, context).find(isMeant);
}

function createTableOf(request: CatalogRequests['createTable']): Statement {
  const { name, path, format, comment, schema, options } = request;
  const columns = schema ? fieldsIn(typeOf(schema)) : [];
  return {
    kind: 'CreateTable',
    name: { parts: parseName(name) },
    temporary: false,
    replace: false,
    ifNotExists: false,
    columns: columns.length > 0 ? columns.map((column) => field(column.name, column.type)) : undefined,
    format,
    comment: comment || undefined,
    options: { ...optionsOf(options), ...(path !== undefined && { path }) },
    partitionedBy: [],
  };
}

/** The statement that does what a request asks, where there is one. */
function statementOf(request: OneOf<CatalogRequests>): Statement {
  switch (request.kind) {
    case 'useDatabase':
      return { kind: 'Use', name: nameOf(request.useDatabase) };
    case 'useCatalog':
      return { kind: 'Use', name: nameOf(request.useCatalog), isCatalog: true };
    case 'createTable':
      return createTableOf(request.createTable);
    case 'recoverPartitions':
      return { kind: 'Maintain', name: nameOf(request.recoverPartitions) };
    case 'cacheTable': {
      const { name, level } = request.cacheTable;
      const options: Options = level ? { storagelevel: levelOfWire(level).name } : {};
      return { kind: 'Cache', name: { parts: parseName(name) }, lazy: true, options };
    }
    case 'uncacheTable':
      return { kind: 'Uncache', name: nameOf(request.uncacheTable), ifExists: false };
    case 'clearCache':
      return { kind: 'ClearCache' };
    case 'refreshTable':
      return { kind: 'Refresh', name: nameOf(request.refreshTable) };
    case 'refreshPath':
      return { kind: 'Refresh' };
    default:
      throw refusalOf(request.kind);
  }
}

async function dropTemporaryView(parts: QualifiedName, context: StatementContext): Promise<Output> {
  const object = context.loader.find(parts);
  const exists = object !== undefined && context.loader.isTemporary(object);
  if (exists) await runStatement({ kind: 'Drop', name: { parts }, objectKind: 'view', ifExists: true }, context);
  return answerOf(exists);
}

async function answerIn(context: StatementContext, request: OneOf<CatalogRequests>): Promise<Output> {
  const { loader } = context;
  switch (request.kind) {
    case 'currentCatalog':
      return answerOf(CATALOG_NAME);
    case 'currentDatabase':
      return answerOf(context.session.database);
    case 'catalogs': {
      const rows = matcherOf(request.catalogs.pattern)(CATALOG_NAME) ? [[CATALOG_NAME, null]] : [];
      return outputOfTexts(['name', 'description'], rows);
    }
    case 'databases':
      return listCatalog({ subject: 'databases', ...request.databases }, context);
    case 'tables':
      return listCatalog({ subject: 'tables', ...request.tables }, context);
    case 'functions':
      return listCatalog({ subject: 'functions', ...request.functions }, context);
    case 'columns':
      return describedColumns(context.require(memberOf(request.columns)), context);
    case 'database':
      return describedDatabases([requireDatabase(nameOf(request.database), context)], context);
    case 'table':
      return describedTables([context.require(memberOf(request.table))], context);
    case 'function': {
      const found = functionNamed(memberOf(request.function), context);
      if (!found) throw new SqlError('UNRESOLVED_ROUTINE', `There is no function \`${request.function.name}\`.`);
      return describedFunctions([found]);
    }
    case 'hasDatabase': {
      const [database] = loader.qualify([...nameOf(request.hasDatabase).parts, '']);
      return answerOf(loader.snapshot.databases.has(database));
    }
    case 'hasTable':
      return answerOf(loader.find(memberOf(request.hasTable).parts) !== undefined);
    case 'hasFunction':
      return answerOf(functionNamed(memberOf(request.hasFunction), context) !== undefined);
    case 'dropView':
      return dropTemporaryView([request.dropView.text], context);
    case 'dropGlobalView':
      return dropTemporaryView([GLOBAL_DATABASE, request.dropGlobalView.text], context);
    case 'isCached':
      return answerOf(await isTableCached(nameOf(request.isCached), context));
    default:
      return runStatement(statementOf(request), context);
  }
}

export const answerCatalog = (request: OneOf<CatalogRequests>, action: Action): Promise<Output> =>
  action.run({ description: `catalog.${request.kind}` }, (context) => answerIn(context, request));
