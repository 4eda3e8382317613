// Numbers to and from formatted text.
import { asDecimal, parseDecimal } from '../../core/decimal.js';
import { SqlError } from '../../core/errors.js';
import { type DataType, decimalType, INT, isDatetime, isFloating, STRING } from '../../core/types.js';
import type { Value } from '../../core/values.js';
import { ANY, NUMERIC } from '../coercion.js';
import { type Argument, type BoundCall, defineMacro, defineScalar } from '../definition.js';
import { AS_DECIMAL } from '../math/as-decimal.js';
import { exactDecimal, formatWithPattern } from './decimal-format.js';
import { parseTemplate, readNumber, type Template, writeNumber } from './number-template.js';
import { formatTemplate } from './printf.js';

/** A NULL template is never applied, but still needs a type. */
function templateOf([, { constant }]: readonly Argument[]): Template {
  if (constant === undefined)
    throw new SqlError('DATATYPE_MISMATCH.NON_FOLDABLE_INPUT', 'The format must be a constant.');
  return constant === null ? { tokens: [], type: decimalType(10, 0) } : parseTemplate(constant as string);
}

const reading = (onMismatch: (text: string, format: string) => null) => ({
  params: [STRING, STRING],
  returns: (args: readonly Argument[]) => templateOf(args).type,
  bind({ args }: BoundCall) {
    const template = templateOf(args);
    return (text: string, format: string) => readNumber(text, template) ?? onMismatch(text, format);
  },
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

export const numberToChar = defineScalar({
  name: '$to_char',
  params: [AS_DECIMAL, STRING],
  returns: (args) => templateOf(args) && STRING,
  nullable: 'withArguments',
  bind({ args }) {
    const template = templateOf(args);
    return (unscaled: bigint) => writeNumber(unscaled, asDecimal(args[0].type).scale, template);
  },
});

export const toChar = defineMacro({
  name: 'to_char',
  aliases: ['to_varchar'],
  doc: "Writes a number by a format of `to_number`, a date or timestamp by a pattern, or bytes as 'hex', 'base64' or 'utf-8'.",
  arity: [2, 2],
  display: (args) => `to_char(${args.join(', ')})`,
  expand([value, format], { call, describe }) {
    const { type } = describe(value);
    if (type.kind !== 'binary') return call(isDatetime(type) ? 'date_format' : '$to_char', value, format);
    const { constant } = describe(format);
    if (constant === undefined) throw new SqlError('NON_FOLDABLE_ARGUMENT', 'The format must be a constant.');
    const name = String(constant).trim().toLowerCase();
    if (name === 'hex' || name === 'base64') return call(name, value);
    if (name === 'utf-8') return call('$decode', value, format);
    throw new SqlError('INVALID_PARAMETER_VALUE.BINARY_FORMAT', "The format of bytes is 'hex', 'base64' or 'utf-8'.");
  },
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
  params: [NUMERIC, [INT, STRING]],
  returns: STRING,
  bind:
    ({ args }) =>
    (value: number | bigint, format: number | string) => {
      if (typeof format === 'string') return formatNumber(value, args[0].type, format || '#,##0');
      return format < 0
        ? null
        : formatNumber(value, args[0].type, `#,##0${format > 0 ? '.' : ''}${'0'.repeat(Math.min(format, MAX_PLACES))}`);
    },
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
  examples: { "format_string('%s: %03d', 'ash', 7)": 'ash: 007' },
});
