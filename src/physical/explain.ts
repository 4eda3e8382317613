// EXPLAIN, in the shape that Spark prints.
import { drawTree } from '../core/tree.js';
import { structType, typeName } from '../core/types.js';
import { isLiteral } from '../logical/expression.js';
import type { InMemoryRelation } from '../logical/plan.js';
import { outputOf, type Plan } from '../logical/plan.js';
import { bracketed, JOIN_NAMES, limitText, Printer } from '../logical/print.js';
import { printSyntax } from '../logical/print-syntax.js';
import type { ExplainMode } from '../logical/statement.js';
import type { Query } from '../logical/syntax.js';
import type { CachedRelation } from '../logical/table.js';
import { subqueriesOf } from '../logical/walk.js';
import type { FileScan, HashJoin, InMemoryTableScan, PhysicalPlan, PhysicalQuery } from './plan.js';

/** Gives the plan that fills a cached relation, if it has one to show. */
export type FillPlans = (relation: CachedRelation) => PhysicalQuery | undefined;

export type Stages = Readonly<{
  parsed: Query;
  analyzed: Plan;
  optimized: Plan;
  physical: PhysicalQuery;
  fillPlanOf: FillPlans;
  /** It is given only for EXPLAIN ANALYZE. */
  statisticsOf?(plan: PhysicalPlan): OperatorStatistics | undefined;
}>;

/** The time is summed over all threads. */
export type OperatorStatistics = Readonly<{ rowCount: number; elapsedMs: number; spilledBytes: number }>;

/** A line of a plan. Its details are printed late, so that ids count from the top down. */
export type Line = Readonly<{
  name: string;
  details(): string;
  output?(): string;
  plan?: PhysicalPlan;
  children: readonly Line[];
}>;

function joinDetails({ keys, joinType, buildSide, condition }: HashJoin, print: Printer): string {
  const sides =
    keys.length > 0 ? [print.exprs(keys.map(({ left }) => left)), print.exprs(keys.map(({ right }) => right))] : [];
  const residual = isLiteral(condition, true) ? [] : [print.expr(condition)];
  return [...sides, JOIN_NAMES[joinType], buildSide === 'left' ? 'BuildLeft' : 'BuildRight', ...residual].join(', ');
}

const readSchemaOf = ({ output, ordinals, neededTypes }: FileScan) =>
  structType(output.map((column, i) => ({ ...column, type: neededTypes?.get(ordinals[i]) ?? column.type })));

function describe(plan: PhysicalPlan, print: Printer): [name: string, details: () => string] {
  const output = () => print.columns(plan.output);
  switch (plan.kind) {
    case 'FileScan':
      return [
        `FileScan ${plan.table.format} ${plan.table.label}`,
        () => `${output()}, PushedFilters: ${print.exprs(plan.filters)}, ReadSchema: ${typeName(readSchemaOf(plan))}`,
      ];
    case 'InMemoryTableScan':
      return [
        `InMemoryTableScan${plan.relation.name ? ` ${plan.relation.name}` : ''}`,
        () => output() + (plan.filters.length > 0 ? `, ${print.exprs(plan.filters)}` : ''),
      ];
    case 'SharedScan':
      return [plan.kind, () => `${output()}, computed once`];
    case 'LocalTableScan':
      return [plan.kind, output];
    case 'Range':
      return [
        plan.kind,
        () =>
          `(${plan.start}, ${plan.end}, step=${plan.step}${plan.partitionCount ? `, splits=${plan.partitionCount}` : ''})`,
      ];
    case 'Filter':
      return [plan.kind, () => print.expr(plan.condition)];
    case 'Project':
      return [plan.kind, () => print.items(plan.items)];
    case 'HashJoin':
      return [plan.keys.length > 0 ? 'BroadcastHashJoin' : 'BroadcastNestedLoopJoin', () => joinDetails(plan, print)];
    case 'HashAggregate': {
      const functions = () =>
        plan.aggregates.map(
          ({ expr, column }) => `${plan.isPartial ? 'partial_' : ''}${print.expr(expr)} AS ${print.column(column)}`,
        );
      return [plan.kind, () => `keys=${print.columns(plan.groups)}, functions=${bracketed(functions())}`];
    }
    case 'Exchange':
      if (plan.requested)
        return [
          plan.requested.shuffles ? 'Repartition' : 'Coalesce',
          () => `${plan.requested!.count}, ${print.columns(plan.keys)}`,
        ];
      return [
        plan.kind,
        () =>
          plan.order
            ? `rangepartitioning${print.sortKeys(plan.order)}`
            : plan.keys.length > 0
              ? `hashpartitioning(${plan.keys.map(print.column).join(', ')})`
              : 'SinglePartition',
      ];
    case 'Sort':
      return Number.isFinite(plan.limit)
        ? ['TakeOrdered', () => `limit=${plan.limit}, orderBy=${print.sortKeys(plan.keys)}`]
        : [plan.kind, () => print.sortKeys(plan.keys)];
    case 'Limit':
      return ['CollectLimit', () => limitText(plan).replace('Limit ', '')];
    case 'Window':
      return [plan.kind, () => print.items(plan.items)];
    case 'WindowGroupLimit':
      return [plan.kind, () => `${print.columns(plan.groups)}, ${print.sortKeys([plan.key])}, ${plan.limit}`];
    case 'Expand':
      return [plan.kind, () => `${bracketed(plan.projections.map(print.exprs))}, ${print.columns(plan.columns)}`];
    case 'Generate':
      return [plan.kind, () => `${print.expr(plan.source)}, ${plan.shape.isOuter}, ${print.columns(plan.columns)}`];
    case 'Recursion':
      return ['UnionLoop', output];
    case 'RecursiveReference':
      return ['UnionLoopRef', output];
    case 'Union':
      return [plan.kind, output];
  }
}

function relationLine(
  { relation, output }: InMemoryTableScan | InMemoryRelation,
  print: Printer,
  fillPlanOf: FillPlans,
): Line {
  const query = fillPlanOf(relation);
  return {
    name: 'InMemoryRelation',
    details: () => `${print.columns(query?.root.output ?? output)}, ${relation.level.toPlanString()}`,
    children: query ? queryLines(query, print, fillPlanOf) : [],
  };
}

function childrenOf(plan: PhysicalPlan, print: Printer, fillPlanOf: FillPlans): Line[] {
  if (plan.kind === 'InMemoryTableScan') return [relationLine(plan, print, fillPlanOf)];
  if (plan.kind !== 'SharedScan') return plan.inputs.map((input) => physicalLine(input, print, fillPlanOf));
  return print.isFirstSight(plan.query) ? queryLines(plan.query, print, fillPlanOf) : [];
}

function physicalLine(plan: PhysicalPlan, print: Printer, fillPlanOf: FillPlans): Line {
  const [name, details] = describe(plan, print);
  const children = childrenOf(plan, print, fillPlanOf);
  return {
    name,
    details,
    plan,
    output: () => `Output [${plan.output.length}]: ${print.columns(plan.output)}`,
    children,
  };
}

function queryLines({ root, subqueries }: PhysicalQuery, print: Printer, fillPlanOf: FillPlans): Line[] {
  const subqueryLines = subqueries.map((subquery, index) => ({
    name: 'Subquery',
    details: () => `subquery#${index}`,
    children: queryLines(subquery, print, fillPlanOf),
  }));
  return [physicalLine(root, print, fillPlanOf), ...subqueryLines];
}

export function physicalLines(
  query: PhysicalQuery,
  print = new Printer(),
  fillPlanOf: FillPlans = () => undefined,
): Line[] {
  print.outerName = (index) => `subquery#${index}`;
  return queryLines(query, print, fillPlanOf);
}

function logicalLine(plan: Plan, print: Printer, fillPlanOf: FillPlans): Line {
  const subqueries = subqueriesOf(plan).map((subquery) => ({
    name: 'Subquery',
    details: () => `#${print.numberOf(subquery.plan)}`,
    children: [logicalLine(subquery.plan, print, fillPlanOf)],
  }));
  const shown = plan.kind === 'SharedScan' && print.isFirstSight(plan.shared) ? [plan.shared.plan] : plan.inputs;
  const inputs =
    plan.kind === 'InMemoryRelation'
      ? relationLine(plan, print, fillPlanOf).children
      : shown.map((input) => logicalLine(input, print, fillPlanOf));
  return { name: '', details: () => print.plan(plan), children: [...subqueries, ...inputs] };
}

const draw = (lines: readonly Line[], label: (line: Line) => string) =>
  lines.map((line) => drawTree(line, label, ({ children }) => children)).join('\n');
const inFull = ({ name, details }: Line) => `${name} ${details()}`.trim();

function measurements(statistics: OperatorStatistics | undefined): string {
  if (!statistics) return '';
  const { rowCount, elapsedMs, spilledBytes } = statistics;
  return ` (rows=${rowCount}, time=${elapsedMs.toFixed(1)} ms${spilledBytes > 0 ? `, spill=${(spilledBytes / 2 ** 20).toFixed(1)} MiB` : ''})`;
}

function formatted(lines: readonly Line[]): string {
  const numbered: Line[] = [];
  const tree = draw(lines, (line) => `${line.name} (${numbered.push(line)})`);
  const blocks = numbered.map(({ name, details, output }, i) =>
    [`(${i + 1}) ${name}`, output?.(), `Arguments: ${details()}`].filter(Boolean).join('\n'),
  );
  return [`${tree}\n`, ...blocks].join('\n\n');
}

export function explain(stages: Stages, mode: ExplainMode): string {
  const { parsed, analyzed, optimized, physical, fillPlanOf, statisticsOf } = stages;
  const print = new Printer();
  const sections: [title: string, text: string][] = [];
  if (mode === 'extended') {
    const schema = outputOf(analyzed)
      .map(({ name, type }) => `${name}: ${typeName(type)}`)
      .join(', ');
    sections.push(
      ['Parsed Logical Plan', printSyntax(parsed)],
      ['Analyzed Logical Plan', `${schema}\n${draw([logicalLine(analyzed, print, fillPlanOf)], inFull)}`],
      ['Optimized Logical Plan', draw([logicalLine(optimized, print, fillPlanOf)], inFull)],
    );
  }
  const lines = physicalLines(physical, print, fillPlanOf);
  sections.push([
    'Physical Plan',
    mode === 'formatted'
      ? formatted(lines)
      : draw(lines, (line) => inFull(line) + measurements(line.plan && statisticsOf?.(line.plan))),
  ]);
  return sections.map(([title, text]) => `== ${title} ==\n${text}\n`).join('\n');
}
