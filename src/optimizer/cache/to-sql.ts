// Normalized plans as SQL. A block prints as one SELECT, and any other node as a subquery.
import { unsupported } from '../../core/errors.js';
import {
  type Column,
  contains,
  directionSql,
  type Expr,
  literal,
  type SortKey,
  substitute,
} from '../../logical/expression.js';
import { expressionSql, identifierSql, type Naming, operandSql } from '../../logical/expression-sql.js';
import { type Join, outputOf, type Plan } from '../../logical/plan.js';
import { type SelectBlock, selectBlockOf } from './select-block.js';

/** The text that names a table in FROM, the name to call it by, and any new names of its columns; undefined for any other node. */
export type TableNamer = (
  leaf: Plan,
) => Readonly<{ sql: string; name: string; columnNames?: readonly string[] }> | undefined;

const JOIN_WORDS = new Map([
  ['left', 'LEFT'],
  ['right', 'RIGHT'],
  ['full', 'FULL'],
  ['semi', 'LEFT SEMI'],
  ['anti', 'LEFT ANTI'],
]);

/** Takes `wanted`, or the first of `wanted_2`, `wanted_3`, ... that is free. */
export function unusedName(wanted: string, used: Set<string>): string {
  let name = wanted;
  for (let count = 2; used.has(name.toLowerCase()); count++) name = `${wanted}_${count}`;
  used.add(name.toLowerCase());
  return name;
}

function distinctNames(columns: readonly Column[]): string[] {
  const used = new Set<string>();
  return columns.map(({ name }) => identifierSql(unusedName(name, used)));
}

class SqlWriter {
  readonly #aliases = new Set<string>();
  /** How each column that is in some FROM clause is written. */
  readonly #references = new Map<number, string>();

  constructor(private readonly nameTable: TableNamer) {}

  query(plan: Plan, outer: readonly string[]): string {
    const naming: Naming = {
      column: ({ id }) => this.#references.get(id)!,
      subquery: (subquery, args) => this.query(subquery.plan, args),
      outer: (index) => outer[index],
    };
    switch (plan.kind) {
      case 'Union':
        return plan.inputs.map((input) => `(${this.query(input, outer)})`).join(' UNION ALL ');
      case 'Limit': {
        const [input] = plan.inputs;
        const rows =
          input.kind === 'Limit' || input.kind === 'Union' ? `(${this.query(input, outer)})` : this.query(input, outer);
        return `${rows}${Number.isFinite(plan.limit) ? ` LIMIT ${plan.limit}` : ''}${plan.offset > 0 ? ` OFFSET ${plan.offset}` : ''}`;
      }
      default:
        return this.#select(selectBlockOf(plan), outputOf(plan), naming, outer);
    }
  }

  #select(top: SelectBlock, output: readonly Column[], naming: Naming, outer: readonly string[]): string {
    let block = top;
    let values = output.map(({ id }) => top.values.get(id)!);
    let keys: readonly SortKey[] = [];
    let groups: readonly Expr[] | undefined;
    let having: readonly Expr[] = [];
    const descend = (definitions: ReadonlyMap<number, Expr>) => {
      const inline = (expr: Expr) => substitute(expr, definitions);
      values = values.map(inline);
      having = having.map(inline);
      groups = groups?.map(inline);
      keys = keys.map((key) => ({ ...key, expr: inline(key.expr) }));
    };
    const soleLeaf = () => (block.leaves.length === 1 ? block.leaves[0] : undefined);
    const sort = soleLeaf();
    if (sort?.kind === 'Sort' && block.conditions.length === 0) {
      keys = sort.keys;
      block = selectBlockOf(sort.inputs[0]);
      descend(block.values);
    }
    const grouped = soleLeaf();
    if (grouped?.kind === 'Aggregate') {
      having = block.conditions;
      groups = grouped.groups.map(({ column }) => column);
      block = selectBlockOf(grouped.inputs[0]);
      descend(new Map([...grouped.groups, ...grouped.aggregates].map(({ column, expr }) => [column.id, expr])));
      descend(block.values);
    }

    // Bare names will do unless something else could claim them.
    const isPlain =
      block.leaves.length === 1 &&
      keys.length === 0 &&
      ![...values, ...block.conditions, ...having].some((expr) => contains(expr, 'Subquery'));
    const from = block.leaves
      .filter((leaf) => leaf.kind !== 'Values' || leaf.output.length > 0)
      .map((leaf) => this.#relation(leaf, isPlain, naming, outer));
    const sql = (expr: Expr) => expressionSql(expr, naming);
    // A bare integer would be taken for a position.
    const keySql = (expr: Expr) => (expr.kind === 'Literal' ? `coalesce(${sql(expr)})` : sql(expr));
    const names = distinctNames(output);
    const items = values.map((value, i) =>
      sql(value) === names[i] || (value.kind === 'Column' && sql(value).endsWith(`.${names[i]}`))
        ? sql(value)
        : `${sql(value)} AS ${names[i]}`,
    );
    const clause = (keyword: string, parts: readonly string[], separator = ', ') =>
      parts.length > 0 ? ` ${keyword} ${parts.join(separator)}` : '';
    return `SELECT ${items.join(', ') || '1'}${clause('FROM', from)}${clause('WHERE', block.conditions.map(sql), ' AND ')}${clause('GROUP BY', groups?.map(keySql) ?? [])}${clause('HAVING', having.map(sql), ' AND ')}${clause(
      'ORDER BY',
      keys.map((key) => `${keySql(key.expr)} ${directionSql(key)}`),
    )}`;
  }

  #relation(leaf: Plan, isPlain: boolean, naming: Naming, outer: readonly string[]): string {
    if (leaf.kind === 'Join' && JOIN_WORDS.has(leaf.joinType)) return this.#outerJoin(leaf, naming, outer);
    const table = this.nameTable(leaf);
    const columns = outputOf(leaf);
    const names = table?.columnNames?.map(identifierSql) ?? distinctNames(columns);
    const source = table?.sql ?? this.#source(leaf, naming, outer);
    const alias = identifierSql(unusedName(table?.name ?? 't', this.#aliases));
    for (const [i, { id }] of columns.entries()) this.#references.set(id, isPlain ? names[i] : `${alias}.${names[i]}`);
    if (table) return isPlain || alias === source ? source : `${source} AS ${alias}`;
    return `${source} AS ${alias}${names.length > 0 ? `(${names.join(', ')})` : ''}`;
  }

  #outerJoin({ inputs, joinType, condition }: Join, naming: Naming, outer: readonly string[]): string {
    const [left, right] = inputs.map((input) =>
      this.#relation(input.kind === 'View' ? input.inputs[0] : input, false, naming, outer),
    );
    return `(${left} ${JOIN_WORDS.get(joinType)} JOIN ${right} ON ${expressionSql(condition, naming)})`;
  }

  #source(leaf: Plan, naming: Naming, outer: readonly string[]): string {
    if (leaf.kind === 'Range')
      return `range(${[leaf.start, leaf.end, leaf.step, leaf.partitionCount ?? []].flat().join(', ')})`;
    if (leaf.kind === 'Values')
      return `VALUES ${leaf.rows.map((row) => `(${row.map((value, i) => operandSql(literal(value, leaf.output[i].type), naming)).join(', ')})`).join(', ')}`;
    const isQuery =
      ['Aggregate', 'Sort', 'Limit', 'Union'].includes(leaf.kind) || selectBlockOf(leaf).leaves[0] !== leaf;
    if (!isQuery) throw unsupported(`Writing a ${leaf.kind} as SQL`);
    return `(${this.query(leaf, outer)})`;
  }
}

/** Throws for a plan that holds a node without a SQL form here. */
export const planSql = (plan: Plan, nameTable: TableNamer) => new SqlWriter(nameTable).query(plan, []);
