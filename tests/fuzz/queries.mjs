// Random queries with one right answer. A context is { random, tables, isPortable, newName, depth, maxRows, outer };
// `outer` has the columns of the query around a subquery. Sizes are upper bounds, which keep joins small.
import { spelled } from './dialects.mjs';
import { drawAggregate, drawExpression, drawKind, withCommonType } from './expressions.mjs';
import { drawDirection, drawPeerWindow, drawRowWindow } from './windows.mjs';

const MIN_ROW_LIMIT = 21_000;
const JOIN_TYPES = ['INNER', 'INNER', 'INNER', 'LEFT', 'LEFT', 'RIGHT', 'FULL', 'SEMI', 'ANTI'];
const SET_OPERATORS = ['UNION', 'UNION ALL', 'UNION ALL', 'INTERSECT', 'INTERSECT ALL', 'EXCEPT', 'EXCEPT ALL'];

const drawKinds = (context) => context.random.times(1 + context.random.below(4), () => drawKind(context));
const outputColumns = (kinds) => kinds.map((kind, i) => ({ name: `v${i}`, kind }));
const selectList = (items) => items.map((item, i) => `${item} AS v${i}`).join(', ');
const deeper = (context, changes) => ({ ...context, depth: context.depth - 1, ...changes });
const besides = (context, { rowCount }) => ({ ...context, maxRows: context.maxRows / Math.max(1, rowCount) });

function aliased({ newName }, sql, columns, rowCount) {
  const alias = newName();
  return {
    sql: `${sql} AS ${alias}`,
    rowCount,
    columns: columns.map(({ name, kind }) => ({ sql: `${alias}.${name}`, kind })),
  };
}

function drawTable(context) {
  const { random, tables, maxRows } = context;
  const { name, columns, rowCount } = random.pick(tables.filter((table) => table.rowCount <= Math.max(maxRows, 11)));
  return aliased(context, name, columns, rowCount);
}

function drawDerived(context, kinds = drawKinds(context)) {
  const { sql, rowCount } = drawQuery(deeper(context), kinds);
  return aliased(context, `(${sql})`, outputColumns(kinds), rowCount);
}

const drawSource = (context) =>
  context.depth > 0 && context.random.chance(0.3) ? drawDerived(context) : drawTable(context);

/** A scope without subqueries. */
const scopeOf = ({ random, isPortable }, columns) => ({ random, isPortable, columns });

function drawLink(context, left, right) {
  const { random } = context;
  const { kind, sql } = random.pick(right);
  const operator = random.pick(['=', '=', '=', '=', '=', 'IS NOT DISTINCT FROM', '<', '>=', '<>']);
  return `(${drawExpression(scopeOf(context, left), kind, random.below(2))} ${operator} ${sql})`;
}

function drawJoin(context, left) {
  const { random, tables } = context;
  const type = random.pick(JOIN_TYPES);
  const isKeyed = random.chance(0.35);
  const inner = { ...besides(context, left), outer: [] };
  const right = isKeyed
    ? drawTable({ ...context, tables: tables.slice(0, 3), maxRows: Math.max(context.maxRows, left.rowCount) })
    : drawSource(inner);
  const both = [...left.columns, ...right.columns];
  const key = () =>
    `${drawExpression(scopeOf(context, left.columns), 'int', 0)} = ${right.columns[random.below(2)].sql}`;
  const conditions = [
    isKeyed ? key() : drawLink(context, left.columns, right.columns),
    ...(random.chance(0.2) ? [drawLink(context, left.columns, right.columns)] : []),
    ...(random.chance(0.3) ? [drawExpression(scopeOf(context, both), 'boolean', 2)] : []),
  ];
  const isFilter = type === 'SEMI' || type === 'ANTI';
  return {
    sql: `${left.sql} ${type} JOIN ${right.sql} ON ${conditions.join(isKeyed || random.chance(0.9) ? ' AND ' : ' OR ')}`,
    columns: isFilter ? left.columns : both,
    rowCount: isFilter ? left.rowCount : left.rowCount * (isKeyed ? 2 : Math.max(1, right.rowCount)) + right.rowCount,
  };
}

function drawLateral(context, left) {
  const right = drawDerived({ ...besides(context, left), outer: left.columns });
  return {
    sql: `${left.sql} ${context.random.pick(['INNER', 'LEFT'])} JOIN LATERAL ${right.sql} ON true`,
    columns: [...left.columns, ...right.columns],
    rowCount: left.rowCount * Math.max(1, right.rowCount),
  };
}

function drawFrom(context) {
  const { random, depth } = context;
  let from = drawSource({ ...context, outer: [] });
  for (let joins = 0; joins < 3 && from.rowCount < context.maxRows / 4 && random.chance(0.2 + 0.1 * depth); joins++)
    from = depth > 0 && random.chance(0.1) ? drawLateral(context, from) : drawJoin(context, from);
  return from;
}

function drawMembership(context, columns) {
  const { random } = context;
  const not = random.pick(['', 'NOT ']);
  if (random.chance(0.5)) return `${not}EXISTS (${drawQuery(context, [drawKind(context)]).sql})`;
  const { sql, kind } = random.pick(columns);
  return `${sql} ${not}IN (${drawQuery(context, [kind]).sql})`;
}

function drawSubquery(context, columns, kind) {
  const { random } = context;
  // In Spark, an IN subquery that is used as a value is never NULL.
  if (kind === 'boolean' && random.chance(0.7)) return `coalesce(${drawMembership(context, columns)}, false)`;
  if (random.chance(0.25)) return `(${drawBlock(context, [kind]).sql} ORDER BY 1 ${drawDirection(random)} LIMIT 1)`;
  const from = drawFrom(context);
  return `(SELECT ${drawAggregate(scopeOf(context, from.columns), kind)} FROM ${from.sql}${drawWhere(context, from)})`;
}

const insideOf = (context, from) =>
  deeper(besides(context, from), { outer: context.random.chance(0.8) ? from.columns : [] });

function rowScope(context, from) {
  const subquery = (kind) => drawSubquery(insideOf(context, from), from.columns, kind);
  return { ...scopeOf(context, from.columns), subquery: context.depth > 0 ? subquery : undefined };
}

function drawWhere(context, from) {
  const { random, outer, depth } = context;
  const conditions = [];
  if (outer.length > 0) conditions.push(drawLink(context, outer, from.columns));
  if (outer.length > 0 && random.chance(0.25))
    conditions.push(drawExpression(scopeOf(context, [...outer, ...from.columns]), 'boolean', 2));
  if (random.chance(0.4)) conditions.push(drawExpression(rowScope(context, from), 'boolean', 1 + random.below(3)));
  if (depth > 0 && random.chance(0.15)) conditions.push(drawMembership(insideOf(context, from), from.columns));
  return conditions.length > 0 ? ` WHERE ${conditions.join(random.chance(0.8) ? ' AND ' : ' OR ')}` : '';
}

function drawProjection(context, kinds) {
  const { random } = context;
  const from = drawFrom(context);
  const items = kinds.map((kind) => drawExpression(rowScope(context, from), kind, random.below(4)));
  return {
    sql: `SELECT ${random.chance(0.15) ? 'DISTINCT ' : ''}${selectList(items)} FROM ${from.sql}${drawWhere(context, from)}`,
    rowCount: from.rowCount,
  };
}

function drawGrouping({ random, outer }, keys) {
  if (outer.length > 0 || random.chance(0.7)) return { sql: `${keys}` };
  const sets = [keys, ...random.times(1 + random.below(2), () => random.some(keys, 0.5))].map((set) => `(${set})`);
  // Over no rows, Spark gives no row for the empty set.
  const having = spelled('true', 'count(*) > 0');
  return { sql: random.pick([`ROLLUP (${keys})`, `CUBE (${keys})`, `GROUPING SETS (${sets})`]), having };
}

function drawAggregation(context, kinds) {
  const { random } = context;
  const from = drawFrom(context);
  const keys = random.shuffled(from.columns).slice(0, random.pick([0, 1, 1, 1, 2, 2, 3]));
  const grouping =
    keys.length > 0
      ? drawGrouping(
          context,
          keys.map(({ sql }) => sql),
        )
      : undefined;
  const aggregateOf = (kind) => ({ kind, sql: drawAggregate(scopeOf(context, from.columns), kind) });
  const flags = grouping?.having ? [{ kind: 'int', sql: `CAST(grouping(${keys[0].sql}) AS INT)` }] : [];
  const scope = scopeOf(context, [...keys, ...flags, ...kinds.map(aggregateOf)]);
  const items = kinds.map((kind) => drawExpression(scope, kind, random.below(2)));
  const having = [
    grouping?.having,
    (!grouping || random.chance(0.2)) &&
      `(count(*) >= 0 AND ${grouping ? drawExpression(scope, 'boolean', 1) : 'true'})`,
  ].filter(Boolean);
  const groupBy = grouping ? ` GROUP BY ${grouping.sql}` : '';
  return {
    sql: `SELECT ${selectList(items)} FROM ${from.sql}${drawWhere(context, from)}${groupBy}${having.length > 0 ? ` HAVING ${having.join(' AND ')}` : ''}`,
    rowCount: grouping ? from.rowCount * (grouping.having ? 4 : 1) : 1,
  };
}

function drawWindowed(context, kinds) {
  const { random } = context;
  const from = drawDerived(context, [...kinds, drawKind(context)]);
  const scope = scopeOf(context, from.columns);
  const rowWise = random.below(kinds.length + 1);
  const items = kinds.map((kind, i) => {
    if (i === rowWise) return withCommonType(scope, kind, drawRowWindow(scope, kind));
    return random.chance(0.5) ? withCommonType(scope, kind, drawPeerWindow(scope, kind)) : from.columns[i].sql;
  });
  return { sql: `SELECT ${selectList(items)} FROM ${from.sql}`, rowCount: from.rowCount };
}

function drawBlock(context, kinds) {
  const { random, depth } = context;
  if (depth > 0 && random.chance(0.15)) return drawWindowed(context, kinds);
  return random.chance(0.35) ? drawAggregation(context, kinds) : drawProjection(context, kinds);
}

function drawSetOperation(context, kinds) {
  const [left, right] = context.random.times(2, () => drawQuery(deeper(context), kinds));
  return {
    sql: `(${left.sql}) ${context.random.pick(SET_OPERATORS)} (${right.sql})`,
    rowCount: left.rowCount + right.rowCount,
  };
}

function drawWith(context, kinds) {
  const [name, commonKinds] = [context.newName(), drawKinds(context)];
  const common = drawQuery(deeper(context, { outer: [] }), commonKinds);
  const table = { name, columns: outputColumns(commonKinds), rowCount: common.rowCount };
  const body = drawBlock({ ...context, tables: [...context.tables, table, table, table] }, kinds);
  return { ...body, sql: `WITH ${name} AS (${common.sql}) ${body.sql}` };
}

function drawQuery(context, kinds) {
  const { random, depth } = context;
  const compound = depth > 0 && random.chance(0.2) && random.pick([drawSetOperation, drawSetOperation, drawWith]);
  const query = (compound || drawBlock)(context, kinds);
  if (random.chance(0.8)) return query;
  const order = random.shuffled(kinds.map((_, i) => `${i + 1} ${drawDirection(random)}`));
  const limit = random.pick(['', ' LIMIT 0', ' LIMIT 1', ' LIMIT 3', ' LIMIT 5 OFFSET 2', ' LIMIT 700']);
  return { ...query, sql: `${query.sql} ORDER BY ${order}${limit}`, isOrdered: true };
}

function newContext(random, tables) {
  let names = 0;
  const [isPortable, depth] = [random.chance(0.7), random.pick([0, 0, 1, 1, 1, 2])];
  return {
    random,
    tables,
    isPortable,
    depth,
    maxRows: Math.max(MIN_ROW_LIMIT, tables[0].rowCount * 4.2),
    outer: [],
    newName: () => `r${names++}`,
  };
}

export function drawStatement(random, tables) {
  const context = newContext(random, tables);
  return { ...drawQuery(context, drawKinds(context)), isPortable: context.isPortable };
}

/** A query, and the same rows as the three parts in which a condition is true, false and NULL. */
export function drawPartitioned(random, tables) {
  const context = newContext(random, tables);
  const from = drawFrom(context);
  const whole = `SELECT ${selectList(random.times(3, () => random.pick(from.columns).sql))} FROM ${from.sql}`;
  const condition = drawExpression(rowScope(context, from), 'boolean', 3);
  const parts = [condition, `NOT ${condition}`, `${condition} IS NULL`].map((part) => `${whole} WHERE ${part}`);
  return { whole, sql: parts.join(' UNION ALL ') };
}
