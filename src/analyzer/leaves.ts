// Relations without an input: tables, views, inline tables and table functions.

import { inDeclaredOrder } from '../catalog/definitions.js';
import { limitOf } from '../core/declared-types.js';
import { SqlError } from '../core/errors.js';
import { adviceOnFunction } from '../core/habits.js';
import { sameName } from '../core/names.js';
import { BIGINT, BOOLEAN, field, STRING, typeSql } from '../core/types.js';
import type { Value } from '../core/values.js';
import { canPassAs } from '../functions/coercion.js';
import { wrongArgumentCount } from '../functions/overloads.js';
import { builderFor } from '../logical/build.js';
import { evaluateSmallConstant } from '../logical/evaluate.js';
import type { Expr } from '../logical/expression.js';
import { named, newColumn, passed } from '../logical/expression.js';
import { ONE_ROW, outputOf, type Plan, project } from '../logical/plan.js';
import { holdsVolatileValue } from '../logical/properties.js';
import type { TableFunctionQuery, TableQuery, Term } from '../logical/syntax.js';
import { KEYWORDS } from '../parser/keywords.js';
import {
  type Context,
  constantIn,
  notingToday,
  type Relation,
  type Resolved,
  scopeOf,
  visibleColumns,
  zoneOf,
} from './context.js';
import { resolveConstant } from './expressions.js';
import { asCall, isGeneratorName, resolveGenerator, withGenerator } from './generators.js';
import { castColumns, commonTypeKeepingText, renamed } from './output.js';
import { fittedToLength } from './padding.js';
import { analyzeTableRoutine } from './table-routines.js';

export function scanOf({ table, padded }: Extract<Resolved, { kind: 'table' }>): Plan {
  const output = table.schema.map(newColumn);
  const scan: Plan = { kind: 'Scan', inputs: [], table, output, ordinals: output.map((_, i) => i) };
  if (!padded?.size) return scan;
  // Files that others wrote may hold CHAR values without their padding.
  const items = output.map((column) => {
    const declared = padded.get(column.name);
    if (!declared) return passed(column);
    const item = named(fittedToLength(column, declared, false), column.name);
    return { ...item, column: { ...item.column, charLength: limitOf(declared)?.length } };
  });
  return project(scan, items);
}

/** The columns that a view's query had when the view was made. */
function originalColumns(relation: Relation, names: readonly string[] | undefined): Relation {
  const columns = visibleColumns(relation);
  if (!names || (names.length === columns.length && new Set(names).size < names.length)) return relation;
  const picked = names.map((name, i) => {
    const column = [columns[i], ...columns].find((candidate) => candidate && sameName(candidate.name, name));
    if (column) return column;
    throw new SqlError(
      'INCOMPATIBLE_VIEW_SCHEMA_CHANGE',
      `Its query no longer has a column \`${name}\`. Create the view again.`,
    );
  });
  return { plan: relation.plan, columns: picked };
}

function expand(resolved: Resolved, context: Context): Plan {
  if (resolved.kind === 'table') return scanOf(resolved);
  try {
    const inner = {
      ...context,
      names: resolved.names,
      routines: resolved.routines,
      parameters: resolved.parameters,
      sessionVariables: resolved.isStored ? undefined : context.sessionVariables,
      commonTables: new Map(),
      outer: undefined,
      routineArguments: undefined,
    };
    const relation = originalColumns(context.analyzeQuery(resolved.query, inner), resolved.queryColumns);
    return castColumns(renamed(relation, [], resolved.columns), undefined, context);
  } catch (error) {
    // The error's position is in the view's text, so it is dropped and the view is named instead.
    if (error instanceof SqlError)
      throw new SqlError(error.condition, `In the view ${resolved.qualifier.at(-1)}: ${error.reason}`);
    throw error;
  }
}

export function analyzeTable(query: TableQuery, context: Context): Relation {
  const common = query.name.length === 1 ? context.commonTables.get(query.name[0].toLowerCase()) : undefined;
  if (common && query.asOf)
    throw new SqlError('UNSUPPORTED_FEATURE.TIME_TRAVEL', 'A common table has no earlier versions to read.');
  if (common) return common(context);
  const resolved = context.names(query);
  const plan: Plan = {
    kind: 'View',
    inputs: [expand(resolved, context)],
    name: resolved.qualifier.join('.'),
    origin: resolved.origin,
  };
  const columns = resolved.kind === 'table' ? inDeclaredOrder(outputOf(plan), resolved) : outputOf(plan);
  return { plan, columns: scopeOf(columns, resolved.qualifier) };
}

export function analyzeValues(rows: readonly Term[], context: Context): Relation {
  const terms = rows.map((row) => (row.kind === 'Struct' ? row.fields : [row]));
  const cells = terms.map((row, i) => {
    if (row.length !== terms[0].length) {
      throw new SqlError(
        'INVALID_INLINE_TABLE.NUM_COLUMNS_MISMATCH',
        `Row ${i + 1} has ${row.length} values, but the first has ${terms[0].length}.`,
        rows[i].span,
      );
    }
    return row.map((term) => {
      const expr = resolveConstant(term, context);
      if (!expr)
        throw new SqlError(
          'INVALID_INLINE_TABLE.CANNOT_EVALUATE_EXPRESSION_IN_INLINE_TABLE',
          'VALUES can hold only constants.',
          term.span,
        );
      return expr;
    });
  });
  const output = terms[0].map((_, i) => {
    const types = cells.map((row) => row[i].type);
    const type = commonTypeKeepingText(types);
    if (!type)
      throw new SqlError(
        'INVALID_INLINE_TABLE.INCOMPATIBLE_TYPES_IN_INLINE_TABLE',
        `Column ${i + 1} mixes ${[...new Set(types.map(typeSql))].join(' and ')}.`,
      );
    return newColumn(
      field(
        `col${i + 1}`,
        type,
        cells.some((row) => row[i].nullable),
      ),
    );
  });
  const { cast } = builderFor(zoneOf(context));
  const typed = cells.map((row) => row.map((cell, i) => cast(cell, output[i].type)));
  const values = valuesWhilePlanning(typed, context);
  if (values) return { plan: { kind: 'Values', inputs: [], output, rows: values }, columns: scopeOf(output) };
  const inputs = typed.map((row) =>
    project(
      ONE_ROW,
      row.map((cell, i) => named(cell, output[i].name)),
    ),
  );
  return { plan: { kind: 'Union', inputs, output }, columns: scopeOf(output) };
}

/** Undefined if a cell is large, or reads the clock, which evaluating it here would hide from the cache. */
function valuesWhilePlanning(rows: readonly (readonly Expr[])[], context: Context): Value[][] | undefined {
  if (rows.some((row) => row.some(holdsVolatileValue))) return undefined;
  try {
    return notingToday(context, (expiry) => rows.map((row) => row.map((cell) => evaluateSmallConstant(cell, expiry))));
  } catch (error) {
    if (error instanceof SqlError && error.condition === 'LIMIT_EXCEEDED.VALUE') return undefined;
    throw error;
  }
}

/** The words that Hearth's grammar knows. As in Spark by default, none is reserved. */
function keywordsTable({ name, args }: TableFunctionQuery): Relation {
  if (args.length > 0) throw wrongArgumentCount(name, [0, 0], args.length);
  const output = [newColumn(field('keyword', STRING, false)), newColumn(field('reserved', BOOLEAN, false))];
  const rows = KEYWORDS.map((keyword) => [keyword, false]);
  return { plan: { kind: 'Values', inputs: [], output, rows }, columns: scopeOf(output) };
}

export function analyzeTableFunction(query: TableFunctionQuery, context: Context): Relation {
  const { name, args } = query;
  if (isGeneratorName(name)) {
    const generator = resolveGenerator(asCall(query), { context, columns: [] });
    return { plan: withGenerator(ONE_ROW, generator), columns: scopeOf(generator.columns) };
  }
  const found = name.toLowerCase() === 'range' ? undefined : context.routines(name.toLowerCase());
  if (found?.routine.tableColumns) return analyzeTableRoutine(query, found, context);
  if (name.toLowerCase() === 'sql_keywords') return keywordsTable(query);
  if (name.toLowerCase() !== 'range')
    throw new SqlError(
      'UNRESOLVABLE_TABLE_VALUED_FUNCTION',
      `There is no table function \`${name}\`.${adviceOnFunction(name) ?? ''}`,
    );
  if (args.length < 1 || args.length > 4) throw wrongArgumentCount('range', [1, 4], args.length);
  const values = args.map((term) => {
    const expr = resolveConstant(term, context);
    if (!expr) throw new SqlError('NON_FOLDABLE_ARGUMENT', 'The arguments of `range` must be constants.', term.span);
    const value =
      canPassAs(expr.type, BIGINT) && constantIn(context, builderFor(zoneOf(context), term.span).cast(expr, BIGINT));
    if (typeof value !== 'bigint')
      throw new SqlError('UNEXPECTED_INPUT_TYPE', 'The arguments of `range` must be integers.', term.span);
    return value;
  });
  const [start, end, step = 1n, partitions] = values.length === 1 ? [0n, values[0]] : values;
  if (step === 0n || partitions < 1n)
    throw new SqlError('FAILED_FUNCTION_CALL', '`range` needs a step that is not 0, and at least one partition.');
  const output = [newColumn(field('id', BIGINT, false))];
  return {
    plan: {
      kind: 'Range',
      inputs: [],
      output,
      start,
      end,
      step,
      partitionCount: partitions ? Number(partitions) : undefined,
    },
    columns: scopeOf(output),
  };
}
