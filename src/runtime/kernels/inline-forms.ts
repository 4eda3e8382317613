// Which calls have inline code, and the code of those that decide for themselves which operands to evaluate.

import { compareTexts } from '../../columnar/compare-rows.js';
import type { Code } from '../../core/code.js';
import { FALSE, joined, js, TRUE } from '../../core/code.js';
import type { DataType } from '../../core/types.js';
import { BOOLEAN, isDatetime, isExactNumeric, isNumberLike, isText } from '../../core/types.js';
import type { Emitter, MaybeNull } from '../../functions/code.js';
import { byAscii, emitCall, emitConstantText } from '../../functions/code.js';
import { containsInAnyCase, isAsciiRange } from '../../functions/string/bytes.js';
import { emitIsOneOf } from '../../functions/string/constant-tests.js';
import { containsLowered } from '../../functions/string/recase.js';
import { boundCall, overloadOf } from '../../logical/evaluate.js';
import type { Call, Expr, Literal } from '../../logical/expression.js';
import { isCall } from '../../logical/expression.js';
import { bitmapOf } from '../hashing/key-filter.js';
import { LoopWriter, toNarrow } from './generator.js';
import type { Node } from './graph.js';
import { quotientShortcutOf } from './narrow-quotients.js';

export type InlineForm = Readonly<{
  /** The nodes whose values the code reads. */
  inputs: readonly Node[];
  /** Whether inputs after the first are evaluated only for some rows. */
  isGuard?: boolean;
  write(writer: LoopWriter): MaybeNull | undefined;
}>;

const MAX_INLINE_LIST = 8;
const MAX_INLINE_BRANCHES = 64;

function connective(writer: LoopWriter, inputs: readonly Node[], decisive: Code): MaybeNull {
  const value = writer.local(decisive === TRUE ? FALSE : TRUE);
  const isNull = writer.local(FALSE);
  let mayBeNull = false;
  writer.breakable((leave) => {
    for (const input of inputs) {
      const operand = writer.operand(input);
      mayBeNull ||= operand.isNull !== FALSE;
      writer.run(js`if (${operand.isNull}) ${isNull} = true;
        else if (${operand.value} === ${decisive}) { ${value} = ${decisive}; ${isNull} = false; ${leave} }`);
    }
  });
  return { value, isNull: mayBeNull ? isNull : FALSE };
}

/** CASE, or `coalesce`, which has no conditions and goes on after a NULL. */
function choice(writer: LoopWriter, inputs: readonly Node[], type: DataType, isCase: boolean): MaybeNull {
  const { result, assign } = writer.variables(type);
  const isNull = writer.local(TRUE);
  writer.breakable((leave) => {
    for (let i = 0; i < inputs.length; i++) {
      const test = isCase && i + 1 < inputs.length ? writer.operand(inputs[i++]) : { value: TRUE, isNull: FALSE };
      const { statements, result: chosen } = writer.block(() => writer.operand(inputs[i]));
      writer.run(js`if (!${test.isNull} && ${test.value}) {
        ${statements}
        if (!${chosen.isNull}) { ${assign(chosen)} ${isNull} = false; ${leave} }
        ${isCase ? leave : js``}
      }`);
    }
  });
  return { ...result, isNull };
}

/** NULL arguments are skipped, and NaN is the greatest double. */
function extreme(writer: LoopWriter, inputs: readonly Node[], type: DataType, isGreatest: boolean): MaybeNull {
  const operands = inputs.map((input) => writer.operand(input));
  const { result: best, assign } = writer.variables(type);
  const isNull = writer.local(TRUE);
  for (const operand of operands) {
    const high = isGreatest ? operand : best;
    const low = isGreatest ? best : operand;
    const isBetter = isText(type)
      ? js`${emitCall(writer, compareTexts, high, low)} > 0`
      : js`${high.value} > ${low.value} || ${high.value} !== ${high.value}`;
    writer.run(js`if (!${operand.isNull} && (${isNull} || ${isBetter})) { ${assign(operand)} ${isNull} = false; }`);
  }
  return { ...best, isNull: operands.some((operand) => operand.isNull === FALSE) ? FALSE : isNull };
}

function isAmong(value: Code, values: readonly (number | boolean)[], { constant, local }: Emitter): Code {
  const bitmap = typeof values[0] === 'number' ? bitmapOf(Float64Array.from(values as number[])) : undefined;
  if (!bitmap || bitmap.isFolded) return js`${constant(new Set(values))}.has(${value})`;
  const offset = local(js`${value} - ${constant(bitmap.min)}`);
  return js`${offset} >= 0 && ${offset} <= ${constant(bitmap.max - bitmap.min)} && ((${constant(bitmap.bits)}[${offset} >>> 5] >> ${offset}) & 1) === 1`;
}

/** IN with a list of constants, of which none is NULL or NaN. */
function membership({ inputs }: Node): InlineForm | undefined {
  const [tested, ...list] = inputs;
  const isPlain = ({ expr }: Node) => expr.kind === 'Literal' && expr.value !== null && !Number.isNaN(expr.value);
  if (list.length === 0 || !list.every(isPlain)) return undefined;
  if (list.length <= MAX_INLINE_LIST)
    return strictForm(inputs, BOOLEAN, ([value, ...items], emitter) => {
      if (!value.range)
        return joined(
          items.map((item) => js`${value.value} === ${item.value}`),
          js` || `,
        );
      return emitIsOneOf(
        value,
        list.map(({ expr }) => (expr as Literal).value as string | Uint8Array),
        emitter,
      );
    });
  if (!isExactNumeric(tested.expr.type) && !isDatetime(tested.expr.type)) return undefined;
  // A wide constant equals no narrow value.
  const values = list.flatMap(({ expr }) => toNarrow((expr as Literal).value) ?? []);
  return strictForm([tested], BOOLEAN, ([{ value }], emitter) => isAmong(value, values, emitter));
}

/** For code that gives NULL if an input is NULL. */
const strictForm = (inputs: readonly Node[], type: DataType, emit: Parameters<LoopWriter['unlessNull']>[2]) => ({
  inputs,
  write: (writer: LoopWriter) => writer.unlessNull(inputs, type, emit),
});

/** A function tells that a call has no inline code only by declining to write it, so that is tried. */
const ifWritable = (form: InlineForm) => form.write(LoopWriter.forTrial()) && form;

/** ILIKE '%part%', which is LIKE on lower case. ASCII text is searched as it is. */
function searchInAnyCase({ inputs: [lowered, { expr: pattern }, mark] }: Node): InlineForm | undefined {
  const part = pattern.kind === 'Literal' && /^%([^%_\\]+)%$/.exec(String(pattern.value))?.[1];
  if (!part || mark || !isCall(lowered.expr, 'lower')) return undefined;
  return strictForm(lowered.inputs, BOOLEAN, ([text], emitter) => {
    const needle = emitConstantText(part, emitter);
    const isAscii = byAscii(text, TRUE, emitCall(emitter, isAsciiRange, text));
    const inLowerCase = emitCall(emitter, containsLowered, emitter.textBuilder(), text, needle);
    return js`${isAscii} ? ${emitCall(emitter, containsInAnyCase, text, needle)} : ${inLowerCase}`;
  });
}

function formOf(node: Node, call: Call): InlineForm | undefined {
  const { inputs } = node;
  const { name, type } = call;
  if (name === 'in') return membership(node);
  if (inputs.length > MAX_INLINE_BRANCHES) return undefined;
  const search = name === 'like' ? searchInAnyCase(node) : undefined;
  if (search) return search;
  const shortcut = quotientShortcutOf(call);
  if (shortcut) {
    const division = isCall(inputs[0].expr, '/') ? inputs[0] : inputs[0].inputs[0];
    return ifWritable(strictForm(division.inputs, type, shortcut));
  }
  switch (name) {
    case 'and':
    case 'or':
      return {
        inputs,
        isGuard: true,
        write: (writer) => connective(writer, inputs, name === 'or' ? TRUE : FALSE),
      };
    case 'case':
    case 'coalesce':
      return { inputs, isGuard: true, write: (writer) => choice(writer, inputs, type, name === 'case') };
    case 'greatest':
    case 'least':
      return { inputs, write: (writer) => extreme(writer, inputs, type, name === 'greatest') };
  }
  const { emit, emitWithNulls } = overloadOf(call);
  const bound = boundCall(call);
  if (!emitWithNulls)
    return emit && ifWritable(strictForm(inputs, type, (operands, emitter) => emit(operands, emitter, bound)));
  return ifWritable({
    inputs,
    write(writer) {
      const operands = inputs.map((input) => writer.operand(input));
      return emitWithNulls(operands, writer, bound);
    },
  });
}

const fitsLoop = ({ type }: Expr) => isNumberLike(type) || isText(type);

/** Undefined if the node has no inline code. */
export function inlineFormOf(node: Node): InlineForm | undefined {
  const { expr } = node;
  if (expr.kind !== 'Call' || !fitsLoop(expr) || !expr.inputs.every(fitsLoop)) return undefined;
  return formOf(node, expr);
}
