// Tells Kysely of the catalog. What it calls a schema is a database.
import type { DatabaseIntrospector, DatabaseMetadata, SchemaMetadata, TableMetadata } from 'kysely';
import { quoteIdentifier } from '../../core/types.js';
import type { TableDescription } from '../dataframe/catalog.js';
import type { Session } from '../session.js';

export class CatalogIntrospector implements DatabaseIntrospector {
  constructor(private readonly session: Session) {}

  async getSchemas(): Promise<SchemaMetadata[]> {
    return (await this.session.catalog.listDatabases()).map(({ name }) => ({ name }));
  }

  /** Temporary views come last, and have no schema. */
  async getTables(): Promise<TableMetadata[]> {
    const schemas = await this.getSchemas();
    const lists = await Promise.all(schemas.map(({ name }) => this.session.catalog.listTables(name)));
    // Every database's list has the temporary views.
    const temporary = lists[0].filter(({ isTemporary }) => isTemporary);
    const stored = lists.flat().filter(({ isTemporary }) => !isTemporary);
    return Promise.all([...stored, ...temporary].map((table) => this.#metadataOf(table)));
  }

  async getMetadata(): Promise<DatabaseMetadata> {
    return { tables: await this.getTables() };
  }

  async #metadataOf({ name, namespace, tableType }: TableDescription): Promise<TableMetadata & { isForeign: boolean }> {
    const sqlName = [...(namespace ?? []), name].map(quoteIdentifier).join('.');
    const columns = await this.session.catalog.listColumns(sqlName);
    const isView = tableType === 'VIEW' || tableType === 'TEMPORARY';
    const defaulted = isView ? [] : await this.#columnsWithDefaults(sqlName);
    return {
      name,
      schema: namespace?.[0],
      isView,
      // Kysely has this from 0.29 on.
      isForeign: false,
      columns: columns.map((column) => ({
        name: column.name,
        dataType: column.dataType,
        isNullable: column.nullable,
        hasDefaultValue: defaulted.includes(column.name),
        isAutoIncrementing: false,
        comment: column.description ?? undefined,
      })),
    };
  }

  async #columnsWithDefaults(table: string): Promise<string[]> {
    const names = (await this.session.query(`DESCRIBE TABLE EXTENDED ${table}`))
      .arrays()
      .map(([name]) => name as string);
    const heading = names.indexOf('# Column Default Values');
    return heading < 0 ? [] : names.slice(heading + 1);
  }
}
