// A query that is analyzed with holes in its WHERE clauses, and the values that another statement has for those.

import { analyze, type Inputs, rootContext } from '../../analyzer/analyze.js';
import type { Scope } from '../../analyzer/context.js';
import { resolveCondition } from '../../analyzer/expressions.js';
import { expressionKey } from '../../logical/canonical.js';
import type { Expr, Literal } from '../../logical/expression.js';
import type { Plan } from '../../logical/plan.js';
import { holdsVolatileValue } from '../../logical/properties.js';
import type { Query, Term } from '../../logical/syntax.js';
import { type Hints, NO_HINTS, withConstantsFolded, withHoles } from '../../optimizer/generic-condition.js';
import type { QueryShape } from './query-shape.js';

/** A statement, with what it takes to analyze it. */
export type ShapedQuery = Readonly<{ query: Query; shape: QueryShape; inputs: Inputs }>;

/** A WHERE clause. `position` is its place among the conditions of the shape, and `columns` are what its names mean. */
type Place = Readonly<{ position: number; columns: Scope['columns'] }>;
type Clause = Place & Readonly<{ conditionWithHoles: Expr }>;

/** A common table that is read twice has its clause twice. */
export type GenericQuery = Readonly<{ analyzed: Plan; clauses: readonly Clause[]; hints: Hints }>;

/** Undefined if it calls `now()` or draws a seed. Advice must know that of a query, and a hole would hide it. */
function conditionAt({ position, columns }: Place, { shape, inputs }: ShapedQuery): Expr | undefined {
  const resolved = resolveCondition(shape.conditions[position], { context: rootContext(inputs), columns }, 'WHERE');
  return holdsVolatileValue(resolved) ? undefined : withConstantsFolded(resolved);
}

/** Stands in for the analyzer at the statement's WHERE clauses. */
class HoleMaker {
  readonly clauses: Clause[] = [];
  #holeCount = 0;
  #hasLeftOneOut = false;

  constructor(
    private readonly statement: ShapedQuery,
    private readonly hints: Hints,
  ) {}

  /** A clause that it has not seen would keep this statement's constants for all later ones. */
  get hasSeenAll(): boolean {
    const positions = new Set(this.clauses.map(({ position }) => position));
    return !this.#hasLeftOneOut && positions.size === this.statement.shape.conditions.length;
  }

  readonly conditionFor = (term: Term, { columns, context }: Scope): Expr | undefined => {
    const { conditions } = this.statement.shape;
    // The clauses of views come here too. A term that the analyzer has rewritten is still known by its span.
    const position = conditions.findIndex(({ span }) => span === term.span);
    if (position < 0) return undefined;
    // Within a subquery a hole would be taken for one of its arguments.
    const takesHoles = term === conditions[position] && !context.outer;
    const own = takesHoles ? conditionAt({ position, columns }, this.statement) : undefined;
    if (!own) {
      this.#hasLeftOneOut = true;
      return undefined;
    }
    const { condition, values } = withHoles(own, this.hints, this.#holeCount);
    this.#holeCount += values.length;
    this.clauses.push({ position, columns, conditionWithHoles: condition });
    return condition;
  };
}

/** Undefined if another statement of the shape may differ from it outside of its clauses. */
export function genericQueryOf(statement: ShapedQuery, hints: Hints): GenericQuery | undefined {
  const { query, inputs } = statement;
  const maker = new HoleMaker(statement, hints);
  // The clauses are analyzed with the statement's own inputs, so only the rest of the query calls this.
  let readsClockElsewhere = false;
  const startTime = () => {
    readsClockElsewhere = true;
    return inputs.startTime();
  };
  const analyzed = analyze(query, { ...inputs, startTime, conditionFor: maker.conditionFor });
  return maker.hasSeenAll && !readsClockElsewhere ? { analyzed, clauses: maker.clauses, hints } : undefined;
}

/** `plain` are for the holes of the same query without hints. */
export type HoleValues = Readonly<{ hinted: Literal[]; plain: Literal[] }>;

/** Undefined if the statement's conditions differ from the generic ones in more than what the holes stand for. */
export function holeValuesOf(statement: ShapedQuery, { clauses, hints }: GenericQuery): HoleValues | undefined {
  const values: HoleValues = { hinted: [], plain: [] };
  for (const clause of clauses) {
    const own = conditionAt(clause, statement);
    if (!own) return undefined;
    const hinted = withHoles(own, hints, values.hinted.length);
    if (expressionKey(hinted.condition) !== expressionKey(clause.conditionWithHoles)) return undefined;
    values.hinted.push(...hinted.values);
    values.plain.push(...withHoles(own, NO_HINTS, values.plain.length).values);
  }
  return values;
}
