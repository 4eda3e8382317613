// Numbers to and from formatted text.

import { asDecimal, exactDecimal, parseDecimal } from '../../core/decimal.js';
import { SqlError } from '../../core/errors.js';
import { type DataType, DOUBLE, decimalType, isFloating, isNumeric, STRING } from '../../core/types.js';
import type { Value } from '../../core/values.js';
import type { Emitter, Operand } from '../code.js';
import { ANY, typeClass } from '../coercion.js';
import { constantOrNull } from '../constants.js';
import { dateFormat } from '../datetime/text.js';
import { type Argument, type BoundCall, defineScalar, type ScalarOverload } from '../definition.js';
import { scaleOf } from '../operators/wide-arithmetic.js';
import { AS_DECIMAL, ONLY_BINARY, ONLY_INT, ONLY_STRING } from '../parameters.js';
import { formatWithPattern } from './decimal-format.js';
import { base64, decodeBytes, hex } from './encodings.js';
import { emitByTemplate, emitFromTemplate, emitGrouped, emitTemplate } from './inline-numbers.js';
import { parseTemplate, readNumber, type Template, writeNumber } from './number-template.js';
import { formatTemplate } from './printf.js';

/** A NULL template is never applied, but still needs a type. */
function templateOf([, format]: readonly Argument[]): Template {
  const constant = constantOrNull<string>(format, 'The format');
  return constant === null ? { tokens: [], type: decimalType(10, 0) } : parseTemplate(constant);
}

const reading = (onMismatch: (text: string, format: string) => null) => ({
  params: [STRING, STRING],
  returns: (args: readonly Argument[]) => templateOf(args).type,
  bind({ args }: BoundCall) {
    const template = templateOf(args);
    return (text: string, format: string) => readNumber(text, template) ?? onMismatch(text, format);
  },
  emit: ([text]: readonly Operand[], emitter: Emitter, { args }: BoundCall) =>
    emitFromTemplate(text, templateOf(args), emitter),
});

export const toNumber = defineScalar({
  name: 'to_number',
  doc: 'Reads a decimal by a format of 0 or 9 for digits, `,` or G, `.` or D, `$`, and S, MI or PR for the sign.',
  ...reading((text, format) => {
    throw new SqlError('INVALID_FORMAT.MISMATCH_INPUT', `'${text}' does not match the format '${format}'.`);
  }),
  nullable: 'withArguments',
  examples: { "to_number('$1,250.5', '$9,999.99')": '1250.50' },
});

export const tryToNumber = defineScalar({
  name: 'try_to_number',
  doc: 'Like `to_number`, but NULL for text that does not match.',
  ...reading(() => null),
  examples: { "try_to_number('1250', '999')": 'NULL' },
});

const BYTE_FORMATS = new Map([
  ['hex', hex],
  ['base64', base64],
  ['utf-8', decodeBytes],
]);

function byteFormatOf([, { constant }]: readonly Argument[]): ScalarOverload {
  if (constant === undefined) throw new SqlError('NON_FOLDABLE_ARGUMENT', 'The format must be a constant.');
  const format = BYTE_FORMATS.get(String(constant).toLowerCase());
  if (format) return format.overloads[0];
  throw new SqlError('INVALID_PARAMETER_VALUE.BINARY_FORMAT', "The format of bytes is 'hex', 'base64' or 'utf-8'.");
}

export const toChar = defineScalar({
  name: 'to_char',
  aliases: ['to_varchar'],
  doc: "Writes a number by a format of `to_number`, a date or timestamp by a pattern, or bytes as 'hex', 'base64' or 'utf-8'.",
  display: (args) => `to_char(${args.join(', ')})`,
  overloads: [
    {
      params: [AS_DECIMAL, STRING],
      returns: (args) => templateOf(args) && STRING,
      nullable: 'withArguments',
      bind({ args }) {
        const template = templateOf(args);
        return (unscaled: bigint) => writeNumber(unscaled, asDecimal(args[0].type).scale, template);
      },
      emit: ([{ value }], emitter, { args }) => emitByTemplate(value, scaleOf(args[0].type), templateOf(args), emitter),
    },
    {
      params: [ONLY_BINARY, STRING],
      returns: (args) => byteFormatOf(args) && STRING,
      columnName: ([bytes, format]) => (format === 'utf-8' ? `decode(${bytes}, ${format})` : `${format}(${bytes})`),
      bind: ({ args }) => byteFormatOf(args).scalar!,
    },
    dateFormat.overloads[0],
  ],
  examples: { "to_char(1250.5, '$9,999.99')": '$1,250.50' },
});

const MAX_PLACES = 340;

function formatNumber(value: number | bigint, type: DataType, pattern: string): string {
  if (!isFloating(type))
    return formatWithPattern({ unscaled: BigInt(value), scale: asDecimal(type).scale }, value < 0, pattern);
  if (!Number.isFinite(value)) return String(value).replace('Infinity', '∞');
  // Java prints the shortest digits, but breaks a tie in them by the exact value.
  const shortest = parseDecimal(String(value))!;
  const isTie = shortest.unscaled % 5n === 0n && shortest.scale === (/\.([0#]*)/.exec(pattern)?.[1].length ?? 0) + 1;
  return formatWithPattern(
    isTie ? exactDecimal(value as number) : shortest,
    value < 0 || Object.is(value, -0),
    pattern,
  );
}

export const formatNumberFunction = defineScalar({
  name: 'format_number',
  doc: "Writes a number with commas and the given number of places, or by a pattern such as '#,##0.0#'.",
  params: [typeClass('NUMERIC', isNumeric, DOUBLE), [ONLY_INT, ONLY_STRING]],
  returns: STRING,
  bind:
    ({ args }) =>
    (value: number | bigint, format: number | string) => {
      if (typeof format === 'string') return formatNumber(value, args[0].type, format || '#,##0');
      return format < 0
        ? null
        : formatNumber(value, args[0].type, `#,##0${format > 0 ? '.' : ''}${'0'.repeat(Math.min(format, MAX_PLACES))}`);
    },
  emit: emitGrouped,
  examples: { 'format_number(9876.5, 2)': '9,876.50', "format_number(0.256, '0.0%')": '25.6%' },
});

export const formatString = defineScalar({
  name: 'format_string',
  aliases: ['printf'],
  doc: "Fills a template in the style of Java's printf: %s, %d, %x, %o, %f, %e, %g, %b and %c.",
  params: [STRING],
  rest: ANY,
  returns: STRING,
  nullable: ([template]) => template.nullable,
  seesNulls: true,
  bind({ args, zone }) {
    const types = args.slice(1).map(({ type }) => type);
    return (template: string | null, ...values: Value[]) => template && formatTemplate(template, values, types, zone);
  },
  emitWithNulls: emitTemplate,
  examples: { "format_string('%s: %03d', 'ash', 7)": 'ash: 007' },
});
