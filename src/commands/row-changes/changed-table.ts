// What UPDATE, DELETE and MERGE share. Each finds rows by their ids, marks them as deleted, and appends the new ones.
// Writers to a table take turns, and begin from what the one before committed, so none loses another's change.

import { rootContext } from '../../analyzer/analyze.js';
import { withCommonTables } from '../../analyzer/common-tables.js';
import type { Context } from '../../analyzer/context.js';
import { analyzeTarget, type Target } from '../../analyzer/row-changes.js';
import type { TableDefinition } from '../../catalog/definitions.js';
import type { Batch } from '../../columnar/vector.js';
import { transformUp } from '../../core/tree.js';
import type { StatementContext } from '../../engine/statement-context.js';
import { keepColumns, type Plan } from '../../logical/plan.js';
import type { RowChange } from '../../logical/statement.js';
import type { Query, Term } from '../../logical/syntax.js';
import type { TableSnapshot } from '../../logical/table.js';
import { type RowIds, withRowIds } from '../../tables/row-ids.js';
import type { ManagedWrite } from '../managed-writes.js';
import { writeManaged } from '../managed-writes.js';
import { assertNoForbiddenNull, runForWrite } from '../new-rows.js';
import { requireManagedTable } from '../tables.js';
import type { Assigner } from './assignments.js';
import { RowIdCollector } from './row-id-collector.js';

/** The parts of a statement that may name other tables. */
type Mentions = Readonly<{ terms: readonly (Term | undefined)[]; source?: Query }>;

export class ChangedTable implements Assigner {
  readonly columns: NonNullable<TableDefinition['columns']>;

  private constructor(
    readonly table: TableDefinition,
    private readonly snapshot: TableSnapshot,
    readonly target: Target,
    private readonly statement: RowChange,
    readonly context: StatementContext,
  ) {
    this.columns = table.columns!;
  }

  /** Call it in the table's turn. */
  static async load(statement: RowChange, action: string, context: StatementContext): Promise<ChangedTable> {
    const table = requireManagedTable(statement.name, action, context);
    const resolved = await context.loader.load(table);
    if (resolved.kind !== 'table') throw new Error('A table was loaded as a view');
    return new ChangedTable(table, resolved.table, analyzeTarget(resolved, statement.alias), statement, context);
  }

  get rowCount(): number {
    return this.snapshot.statistics().rowCount;
  }

  /** Loads the names that the statement mentions, and runs `analyze` where its common tables are known. */
  async analyze<T>({ terms, source }: Mentions, analyze: (analyzer: Context) => T): Promise<T> {
    const { context } = this;
    const common = this.statement.common ?? { tables: [] };
    const body: Query = {
      kind: 'Select',
      from: source ?? { kind: 'OneRow' },
      items: terms.flatMap((term) => term ?? []),
    };
    const query: Query = { kind: 'With', ...common, body };
    const inputs = await context.inputsFor(await context.namesFor(query), query);
    return analyze(withCommonTables(common, rootContext(inputs)));
  }

  /** The target's plan over some of its rows, so that only their row groups are read. */
  only(ids: RowIds): Plan {
    const table = withRowIds(this.snapshot, ids);
    return transformUp(this.target.plan, (plan) => (plan.kind === 'Scan' ? { ...plan, table } : plan));
  }

  /** Any other mention of the table reads its files too, and never a snapshot of it. */
  run(plan: Plan): AsyncGenerator<Batch> {
    return runForWrite(plan, ({ origin }) => origin === this.table.id, this.context);
  }

  /** Takes a plan that keeps some of the target's rows. */
  async idsOf(rows: Plan): Promise<RowIds> {
    const ids = new RowIdCollector();
    for await (const batch of this.run(keepColumns(rows, this.target.rowId))) ids.addRows(batch);
    return ids.build();
  }

  /** `removed` is asked once all new rows have come. */
  async commit(newRows: AsyncIterable<Batch> | Iterable<Batch>, removed: () => RowIds): Promise<void> {
    const { columns } = this;
    async function* checked() {
      for await (const batch of newRows) {
        assertNoForbiddenNull(batch, columns);
        yield batch;
      }
    }
    const edit: ManagedWrite['edit'] = (editor, rows) => {
      for (const [seriesId, numbers] of removed()) editor.delete(seriesId, numbers);
      rows.appendTo(editor);
    };
    await writeManaged(this.table, { batches: checked(), mayUseTail: true, edit }, this.context);
  }

  report(insertedRows: number, updatedRows: number, deletedRows: number): void {
    Object.assign(this.context.execution.metrics, { insertedRows, updatedRows, deletedRows });
  }
}
