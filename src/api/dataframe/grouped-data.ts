// What groupBy, rollup and cube give.
import { SqlError } from '../../core/errors.js';
import { columnNameOf } from '../../logical/column-names.js';
import type { FrameQuery, PivotStep } from '../../logical/frame-syntax.js';
import { callTerm, type Term } from '../../logical/syntax.js';
import {
  Column,
  type ColumnOrName,
  columnTerm,
  expressionTerm,
  flat,
  nameTerm,
  type Operand,
  type Several,
  valueTerm,
} from './column.js';
import type { DataFrame } from './dataframe.js';
import { isRecord } from './sql-values.js';

/** Columns, SQL text, or `{ column: 'function' }`. */
export type Aggregates = Several<Column | string | Readonly<Record<string, string>>>;

type Grouping = Readonly<{
  from: FrameQuery;
  kind: 'groupBy' | 'rollup' | 'cube';
  keys: readonly Term[];
  pivot?: Pick<PivotStep, 'column' | 'values'>;
  derive(step: FrameQuery['step']): DataFrame;
}>;

const MAX_CUBE_KEYS = 12;

export function groupingSetsOf(kind: Grouping['kind'], keys: readonly Term[]): Term[][] | undefined {
  if (kind === 'groupBy') return undefined;
  if (kind === 'rollup') return [...keys.map((_, i) => keys.slice(0, keys.length - i)), []];
  if (keys.length > MAX_CUBE_KEYS)
    throw new SqlError('INVALID_ARGUMENT', `A cube takes at most ${MAX_CUBE_KEYS} columns.`);
  return keys.reduceRight((sets: Term[][], key) => sets.map((set) => [key, ...set]).concat(sets), [[]]);
}

/** An alias keeps a number from being read as a position. */
export const asGroupingTerm = (term: Term): Term =>
  term.kind === 'Literal' ? { kind: 'Alias', term, name: columnNameOf(term) } : term;

export class GroupedData {
  readonly #grouping: Grouping;

  constructor(grouping: Grouping) {
    this.#grouping = grouping;
  }

  agg(...given: Aggregates): DataFrame {
    const { from, kind, pivot, derive } = this.#grouping;
    const keys = this.#grouping.keys.map(asGroupingTerm);
    const aggregates = flat(given).flatMap((item) =>
      item instanceof Column || !isRecord(item)
        ? expressionTerm(item)
        : Object.entries(item).map(([column, name]) => callTerm(name === 'mean' ? 'avg' : name, [nameTerm(column)])),
    );
    if (aggregates.length === 0) throw new SqlError('INVALID_ARGUMENT', 'Name at least one column to aggregate.');
    return derive(
      pivot
        ? { kind: 'GroupedPivot', keys, ...pivot, aggregates }
        : {
            kind: 'Select',
            from,
            items: [...keys, ...aggregates],
            groupBy: keys,
            groupingSets: groupingSetsOf(kind, keys),
          },
    );
  }

  /** Without `values`, each action first runs a query to find them. */
  pivot(column: ColumnOrName, values?: readonly Operand[]): GroupedData {
    if (this.#grouping.kind !== 'groupBy' || this.#grouping.pivot)
      throw new SqlError('INVALID_ARGUMENT', 'pivot() must directly follow groupBy().');
    return new GroupedData({
      ...this.#grouping,
      pivot: { column: columnTerm(column), values: values?.map(valueTerm) },
    });
  }

  count(): DataFrame {
    return this.agg(new Column(callTerm('count', [valueTerm(1)])).alias('count'));
  }

  sum(...names: Several<string>): DataFrame {
    return this.#each('sum', names);
  }

  avg(...names: Several<string>): DataFrame {
    return this.#each('avg', names);
  }

  mean(...names: Several<string>): DataFrame {
    return this.avg(...names);
  }

  min(...names: Several<string>): DataFrame {
    return this.#each('min', names);
  }

  max(...names: Several<string>): DataFrame {
    return this.#each('max', names);
  }

  #each(aggregate: string, names: Several<string>): DataFrame {
    return this.agg(flat(names).map((name) => new Column(callTerm(aggregate, [nameTerm(name)]))));
  }
}
