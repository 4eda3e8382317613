// A CASE that chooses among constant strings is a dictionary, and only its codes need be computed.
import { vectorOf } from '../../columnar/values.js';
import type { FlatVector } from '../../columnar/vector.js';
import { INT, isText } from '../../core/types.js';
import { type Expr, isCall, type Literal, literal } from '../../logical/expression.js';

export type CodedChoice = Readonly<{ entries: FlatVector; codes: Expr }>;

export function asCodedChoice(expr: Expr): CodedChoice | undefined {
  if (!isCall(expr, 'case') || !isText(expr.type)) return undefined;
  const isResult = (_: Expr, i: number) => i % 2 === 1 || i === expr.inputs.length - 1;
  const results = expr.inputs.filter(isResult);
  if (!results.every(({ kind }) => kind === 'Literal')) return undefined;
  const inputs = expr.inputs.map((input, i) => (isResult(input, i) ? literal(i >> 1, INT) : input));
  return {
    entries: vectorOf(
      (results as Literal[]).map(({ value }) => value),
      expr.type,
    ),
    codes: { ...expr, inputs, type: INT, nullable: false },
  };
}
