// What is known of the rows that pass some conditions. It may fail to see an implication, and never sees a false one.
import { transformUp } from '../../core/tree.js';
import { isFloating, isNested } from '../../core/types.js';
import { expressionKey, uniqueExpressions } from '../../logical/canonical.js';
import { constantValue } from '../../logical/evaluate.js';
import {
  allOf,
  type Column,
  columnsIn,
  conjunctsOf,
  disjunctsOf,
  type Expr,
  isCall,
  substitute,
} from '../../logical/expression.js';
import { isCostly, rejectsNulls } from '../../logical/properties.js';
import { impliesForSubject, subjectsOf } from './regions.js';
import { asRange } from './time/bounds.js';

const MAX_CASES = 16;
const MAX_CASE_DEPTH = 2;

/** Equal doubles may differ in sign, so one cannot stand for another. */
export const equalMeansSame = ({ type }: Expr) => !isFloating(type) && !isNested(type);

function oneSpelling(expr: Expr): Expr {
  if (expr.kind !== 'Call' || (expr.name !== '>' && expr.name !== '>=') || expr.inputs[1].kind === 'Literal')
    return expr;
  return { ...expr, name: expr.name.replace('>', '<'), inputs: expr.inputs.toReversed() };
}

const withRanges = (condition: Expr) => transformUp(condition, asRange);

export class Facts {
  /** For each column that is equated with others, all of them; the first stands for the rest. */
  readonly #classes = new Map<number, Column[]>();
  readonly #representatives = new Map<number, Expr>();
  /** Like the representatives, but a constant where there is one. */
  readonly #simplest = new Map<number, Expr>();
  readonly #premises: Expr[];
  readonly #keys: ReadonlySet<string>;

  constructor(
    conditions: readonly Expr[],
    private readonly depth = 0,
  ) {
    const equalities = conditions
      .filter((condition) => isCall(condition, '=') && equalMeansSame(condition.inputs[0]))
      .map(({ inputs }) => inputs);
    for (const [a, b] of equalities) {
      if (a.kind !== 'Column' || b.kind !== 'Column') continue;
      const merged = uniqueExpressions([...this.equalsOf(a), ...this.equalsOf(b)]);
      for (const { id } of merged) this.#classes.set(id, merged);
    }
    for (const [id, [first]] of this.#classes)
      for (const map of [this.#representatives, this.#simplest]) map.set(id, first);
    for (const [column, value] of equalities) {
      if (column.kind === 'Column' && value.kind === 'Literal' && value.value !== null)
        for (const { id } of this.equalsOf(column)) this.#simplest.set(id, value);
    }
    const written = conditions.map((condition) => this.#normal(condition));
    const ranges = written.map(withRanges).filter((range, i) => range !== written[i]);
    this.#premises = [...written, ...ranges].flatMap(conjunctsOf);
    this.#keys = new Set(this.#premises.map(expressionKey));
  }

  equalsOf(column: Column): readonly Column[] {
    return this.#classes.get(column.id) ?? [column];
  }

  /** An expression with the same value on these rows, which is the same for all that differ only in equal columns. */
  canonical(expr: Expr): Expr {
    return this.#simplest.size === 0 ? expr : substitute(expr, this.#simplest);
  }

  implies(condition: Expr): boolean {
    if (this.#premises.length === 0 && columnsIn([condition]).length > 0 && !isCall(condition, 'or')) return false;
    return conjunctsOf(this.#normal(condition)).every((conjunct) => {
      if (this.#implies(conjunct)) return true;
      const range = withRanges(conjunct);
      return range !== conjunct && conjunctsOf(range).every((bound) => this.#implies(bound));
    });
  }

  #normal(condition: Expr): Expr {
    return transformUp(substitute(condition, this.#representatives), oneSpelling);
  }

  #isNeverNull(expr: Expr): boolean {
    return expr.kind === 'Column' && this.#premises.some((premise) => rejectsNulls(premise, new Set([expr.id])));
  }

  #implies(conclusion: Expr): boolean {
    if (this.#keys.has(expressionKey(conclusion))) return true;
    const onConstants = this.canonical(conclusion);
    if (columnsIn([onConstants]).length === 0 && !isCostly(onConstants) && constantValue(onConstants) === true)
      return true;
    const premise = allOf(this.#premises);
    if (
      uniqueExpressions(subjectsOf(conclusion)).some((subject) =>
        impliesForSubject(premise, conclusion, subject, this.#isNeverNull(subject)),
      )
    )
      return true;
    if (isCall(conclusion, 'or') && conclusion.inputs.some((disjunct) => this.implies(disjunct))) return true;
    return this.depth < MAX_CASE_DEPTH && this.#impliesInEveryCase(conclusion);
  }

  /** Splits an OR, or a short IN list, that has a column in common with the conclusion. */
  #impliesInEveryCase(conclusion: Expr): boolean {
    const ids = new Set(columnsIn([conclusion]).map(({ id }) => id));
    const casesOf = (expr: Expr): Expr[] =>
      expr.kind === 'Call' && expr.name === 'in' && expr.inputs.length > 2
        ? expr.inputs.slice(1).map((item) => ({ ...expr, name: '=', inputs: [expr.inputs[0], item] }))
        : disjunctsOf(expr);
    const splittable = this.#premises.filter(
      (premise) =>
        premise.inputs.length <= MAX_CASES &&
        casesOf(premise).length > 1 &&
        columnsIn([premise]).some(({ id }) => ids.has(id)),
    );
    return splittable.slice(0, MAX_CASE_DEPTH).some((premise) => {
      const others = this.#premises.filter((other) => other !== premise);
      return casesOf(premise).every((one) =>
        new Facts([...others, ...conjunctsOf(one)], this.depth + 1).implies(conclusion),
      );
    });
  }
}
