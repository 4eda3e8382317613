// input_file_name() reads a hidden column, which the scan gives as it does a partition value.
import { pathToFileURL } from 'node:url';
import { unsupported } from '../core/errors.js';
import { field, STRING } from '../core/types.js';
import { digest } from '../logical/canonical.js';
import { type Column, type Expr, literal, named, newColumn, passed } from '../logical/expression.js';
import { type Plan, type Scan, withItems } from '../logical/plan.js';
import { callsIn, type Term } from '../logical/syntax.js';
import type { TableSnapshot } from '../logical/table.js';
import { constantStatistics, splitKeyOf } from '../logical/table.js';
import type { Relation, Scope } from './context.js';

const NAME = '$input_file';
const PATH = field(NAME, STRING, false);

function withPathColumn(table: TableSnapshot): TableSnapshot {
  const splits = table.splits.map((split) => {
    const { path } = split.file;
    // Rows that are in no file have the empty name, as in Spark.
    const url = path === '' || /^\w+:\/\//.test(path) ? path : pathToFileURL(path).href;
    const statistics = table.schema.map((_, i) => split.statistics?.[i]);
    return {
      ...split,
      partitionValues: [...split.partitionValues, url],
      statistics: [...statistics, constantStatistics(url)],
    };
  });
  return {
    ...table,
    identity: `${table.identity}:${NAME}`,
    // Compaction keeps a table's rows and their numbers, but not the names of their files.
    version: table.numbered ? digest(splits.map(splitKeyOf).join()) : table.version,
    numbered: undefined,
    schema: [...table.schema, PATH],
    partitionColumnCount: table.partitionColumnCount + 1,
    splits,
  };
}

function scanWithPath(scan: Scan): [Plan, Column] {
  const known = scan.output.find(({ name }) => name === NAME);
  if (known) return [scan, known];
  const column = newColumn(PATH);
  return [
    {
      ...scan,
      table: withPathColumn(scan.table),
      output: [...scan.output, column],
      ordinals: [...scan.ordinals, scan.table.schema.length],
    },
    column,
  ];
}

function withPath(plan: Plan): [Plan, Column] {
  if (plan.kind === 'Scan') return scanWithPath(plan);
  if (plan.kind === 'Values' || plan.kind === 'Range') {
    const none = named(literal('', STRING), NAME);
    return [withItems(plan, [none]), none.column];
  }
  if (plan.kind !== 'View' && plan.kind !== 'Project' && plan.kind !== 'Filter' && plan.kind !== 'Generate')
    throw unsupported(
      '`input_file_name` after a join, union, grouping or limit, instead of in a subquery on the table,',
    );
  const [input, column] = withPath(plan.inputs[0]);
  // The name's cache entry has no such column, so it must not take this plan for its definition.
  if (plan.kind === 'View') return [input, column];
  const isMissing = plan.kind === 'Project' && !plan.items.some((item) => item.column.id === column.id);
  return [
    isMissing ? { ...plan, inputs: [input], items: [...plan.items, passed(column)] } : { ...plan, inputs: [input] },
    column,
  ];
}

export function withInputFile(input: Relation, terms: readonly Term[]): Relation {
  if (callsIn(terms, 'input_file_name').length === 0) return input;
  const [plan, column] = withPath(input.plan);
  return { plan, columns: [...input.columns, { name: NAME, qualifier: [], column, hidden: true }] };
}

export const inputFileOf = ({ columns }: Scope): Expr | undefined =>
  columns.find(({ name, hidden }) => hidden && name === NAME)?.column;
