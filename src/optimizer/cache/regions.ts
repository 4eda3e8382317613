// Implication between conditions on one value. The constants that they compare it with cut its type into regions:
// each constant, the gaps between them, and NULL. Within a region every comparison has one outcome, so trying all
// regions decides the question.
import { floorDiv } from '../../core/calendar.js';
import { asDecimal, pow10 } from '../../core/decimal.js';
import { isExactNumeric, isFloating, isNumberLike } from '../../core/types.js';
import { comparatorOf, type Value } from '../../core/values.js';
import { isLosslessCast } from '../../functions/cast/rules.js';
import { expressionKey } from '../../logical/canonical.js';
import { type Call, type Expr, isCall, type Literal } from '../../logical/expression.js';

/** The outcomes that a condition may have, as bits. */
const IS_TRUE = 1;
const IS_FALSE = 2;
const IS_NULL = 4;
const ANYTHING = IS_TRUE | IS_FALSE | IS_NULL;
/** Region 2i + 1 is the constant of rank i, and the even regions are the gaps. */
const NULL_REGION = -1;
/** Exact numbers of all types are compared at this scale. */
const SCALE = 38;

const COMPARISONS = new Map<string, (order: number) => boolean>([
  ['=', (order) => order === 0],
  ['<=>', (order) => order === 0],
  ['<', (order) => order < 0],
  ['<=', (order) => order <= 0],
  ['>', (order) => order > 0],
  ['>=', (order) => order >= 0],
]);

function withoutExactCast(expr: Expr): Expr {
  return isCall(expr, 'cast') &&
    isExactNumeric(expr.type) &&
    isExactNumeric(expr.inputs[0].type) &&
    isLosslessCast(expr.inputs[0].type, expr.type)
    ? withoutExactCast(expr.inputs[0])
    : expr;
}

const isTest = (expr: Expr): expr is Call =>
  expr.kind === 'Call' &&
  (COMPARISONS.has(expr.name) || ['in', 'isnull', 'isnotnull'].includes(expr.name)) &&
  expr.inputs.slice(1).every(({ kind }) => kind === 'Literal');
const isConnective = (expr: Expr): boolean => isCall(expr, 'and') || isCall(expr, 'or') || isCall(expr, 'not');

/** The tests of a value against constants that a condition is made of. */
const testsIn = (condition: Expr): Call[] =>
  isTest(condition) ? [condition] : isConnective(condition) ? condition.inputs.flatMap(testsIn) : [];

export const subjectsOf = (condition: Expr) => testsIn(condition).map(({ inputs }) => withoutExactCast(inputs[0]));

class Regions {
  readonly all: number[] = [NULL_REGION];
  readonly #ranks = new Map<Call, readonly (number | null)[]>();
  readonly #sets = new Map<Call, ReadonlySet<number | null>>();

  constructor({ type }: Expr, tests: readonly Call[]) {
    const isDiscrete = isNumberLike(type) && !isFloating(type);
    const comparable = ({ value, type: own }: Literal): Value =>
      value === null || !isDiscrete
        ? value
        : BigInt(value as number) * (isExactNumeric(type) ? pow10(SCALE - asDecimal(own).scale) : 1n);
    const compare = comparatorOf(type);
    const constantsOf = (test: Call) => (test.inputs.slice(1) as Literal[]).map(comparable);
    const points = tests
      .flatMap(constantsOf)
      .filter((value) => value !== null)
      .sort(compare)
      .filter((value, i, all) => i === 0 || compare(all[i - 1], value) !== 0);
    const rankOf = (value: Value) => {
      let low = 0;
      let high = points.length - 1;
      while (low < high) {
        const middle = (low + high) >> 1;
        if (compare(points[middle], value) < 0) low = middle + 1;
        else high = middle;
      }
      return low * 2 + 1;
    };
    for (const test of tests) {
      this.#ranks.set(
        test,
        constantsOf(test).map((value) => (value === null ? null : rankOf(value))),
      );
      this.#sets.set(test, new Set(this.#ranks.get(test)));
    }
    // A discrete type has no value between 3 and 4, and none at 3.5.
    const step = isExactNumeric(type) ? pow10(SCALE - asDecimal(type).scale) : 1n;
    for (let i = 0; i <= points.length; i++) {
      const below = points[i - 1] as bigint;
      const point = points[i] as bigint;
      if (!isDiscrete || i === 0 || i === points.length || (floorDiv(below, step) + 1n) * step < point)
        this.all.push(i * 2);
      if (i < points.length && (!isDiscrete || point % step === 0n)) this.all.push(i * 2 + 1);
    }
  }

  outcomes(condition: Expr, region: number): number {
    if (condition.kind !== 'Call') return ANYTHING;
    if (this.#ranks.has(condition)) return this.#outcomeOfTest(condition, region);
    if (!isConnective(condition)) return ANYTHING;
    const inputs = condition.inputs.map((input) => this.outcomes(input, region));
    if (condition.name === 'not')
      return (inputs[0] & IS_NULL) | (inputs[0] & IS_TRUE ? IS_FALSE : 0) | (inputs[0] & IS_FALSE ? IS_TRUE : 0);
    const decisive = condition.name === 'or' ? IS_TRUE : IS_FALSE;
    const neutral = condition.name === 'or' ? IS_FALSE : IS_TRUE;
    const any = inputs.reduce((a, b) => a | b);
    const all = inputs.reduce((a, b) => a & b);
    return inputs.includes(decisive) ? decisive : (any & (decisive | IS_NULL)) | (all & neutral);
  }

  #outcomeOfTest(test: Call, region: number): number {
    const of = (holds: boolean) => (holds ? IS_TRUE : IS_FALSE);
    const [rank] = this.#ranks.get(test)!;
    const isNull = region === NULL_REGION;
    if (test.name === 'isnull' || test.name === 'isnotnull') return of(isNull === (test.name === 'isnull'));
    if (test.name === '<=>') return of(rank === null ? isNull : region === rank);
    if (test.name !== 'in') return isNull || rank === null ? IS_NULL : of(COMPARISONS.get(test.name)!(region - rank));
    const listed = this.#sets.get(test)!;
    return listed.size === 0
      ? IS_FALSE
      : listed.has(region)
        ? IS_TRUE
        : isNull || listed.has(null)
          ? IS_NULL
          : IS_FALSE;
  }
}

/** Whether `conclusion` is sure to hold wherever `premise` may, going by what they say of `subject` alone. */
export function impliesForSubject(premise: Expr, conclusion: Expr, subject: Expr, isNeverNull: boolean): boolean {
  const isAboutSubject = ({ inputs }: Call) => expressionKey(withoutExactCast(inputs[0])) === expressionKey(subject);
  const regions = new Regions(subject, [...testsIn(premise), ...testsIn(conclusion)].filter(isAboutSubject));
  return regions.all.every(
    (region) =>
      (region === NULL_REGION && isNeverNull) ||
      !(regions.outcomes(premise, region) & IS_TRUE) ||
      regions.outcomes(conclusion, region) === IS_TRUE,
  );
}
