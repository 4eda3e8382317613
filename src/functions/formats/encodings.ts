// Between text and bytes.
import { isUtf8 } from 'node:buffer';
import { js } from '../../core/code.js';
import { SqlError } from '../../core/errors.js';
import { BIGINT, BINARY, BOOLEAN, STRING } from '../../core/types.js';
import { bufferOf } from '../../core/value-text.js';
import type { Emitter, Operand } from '../code.js';
import { calling, emitCall, emitWritten, writing } from '../code.js';
import { TEXT } from '../coercion.js';
import { constantOrNull } from '../constants.js';
import type { Argument } from '../definition.js';
import { defineMacro, defineScalar, type ScalarOverload, TOTAL } from '../definition.js';
import { orNull } from '../operators/try.js';
import { isUtf8Range } from '../string/bytes.js';
import {
  bitGroupTexts,
  UPPER_HEX,
  writeBase64,
  writeBitGroups,
  writeFromBase64,
  writeFromHex,
  writeHex,
} from './byte-codes.js';

type Text = string | Uint8Array;

const bytesOf = (value: Text) => (typeof value === 'string' ? Buffer.from(value) : bufferOf(value));

export const hex = defineScalar({
  name: 'hex',
  doc: 'A BIGINT, or the bytes of a string or a binary value, in hexadecimal.',
  params: [[BIGINT, BINARY, STRING]],
  returns: STRING,
  ...TOTAL,
  scalar: (value: Text | bigint) =>
    (typeof value === 'bigint' ? BigInt.asUintN(64, value).toString(16) : bytesOf(value).toString('hex')).toUpperCase(),
  emit: ([operand], emitter) =>
    operand.range
      ? emitWritten(emitter, writeHex, operand, emitter.constant(UPPER_HEX))
      : emitWritten(emitter, writeBitGroups, js`Math.floor(${operand.value} / 2 ** 32)`, operand, js`4`),
  bindVector: () => bitGroupTexts(4),
  examples: { 'hex(254)': 'FE', "hex('ok')": '6F6B' },
});

const fromHex = (text: string) =>
  /^[\da-f]*$/i.test(text) ? Buffer.from(text.length % 2 === 0 ? text : `0${text}`, 'hex') : null;

export const unhex = defineScalar({
  name: 'unhex',
  doc: 'The bytes that hexadecimal digits stand for, or NULL for other text.',
  params: [STRING],
  returns: BINARY,
  neverFails: true,
  scalar: fromHex,
  emit: writing(writeFromHex),
  examples: { "unhex('6F6B')": 'ok' },
});

export const base64 = defineScalar({
  name: 'base64',
  doc: 'Bytes in Base64, in lines of 76 characters.',
  params: [BINARY],
  returns: STRING,
  ...TOTAL,
  scalar: (bytes: Uint8Array) =>
    bufferOf(bytes)
      .toString('base64')
      .replace(/.{76}(?=.)/g, '$&\r\n'),
  emit: writing(writeBase64),
  examples: { "base64('ok')": 'b2s=' },
});

function fromBase64(text: string): Uint8Array | null {
  const [, digits, padding] = /^([^=]*)(.*)$/.exec(text.replace(/[^A-Za-z\d+/=]/g, ''))!;
  const missing = -digits.length & 3;
  const isPadded = padding === '' || (missing > 0 && padding.length >= missing && /^=+$/.test(padding));
  return missing < 3 && isPadded ? Buffer.from(digits, 'base64') : null;
}

export const unbase64 = defineScalar({
  name: 'unbase64',
  doc: 'The bytes that Base64 text stands for. Characters outside its alphabet are skipped.',
  params: [STRING],
  returns: BINARY,
  nullable: 'withArguments',
  scalar(text: string) {
    const bytes = fromBase64(text);
    if (bytes) return bytes;
    throw new SqlError('INVALID_ARGUMENT', 'The Base64 text is cut short or wrongly padded.');
  },
  emit: writing(writeFromBase64),
  examples: { "unbase64('b2s=')": 'ok' },
});

/** Allows spaces before the padding, and nothing else outside the alphabet. */
function fromStrictBase64(text: string): Uint8Array | null {
  const isWellFormed =
    /^[A-Za-z\d+/\s]*={0,2}$/.test(text) && (!text.endsWith('=') || text.replace(/\s/g, '').length % 4 === 0);
  return isWellFormed ? fromBase64(text) : null;
}

const BINARY_FORMATS = new Map<string, (text: string) => Uint8Array | null>([
  ['hex', fromHex],
  ['utf-8', bytesOf],
  ['utf8', bytesOf],
  ['base64', fromStrictBase64],
]);

function toBytes(text: string, format = 'hex'): Uint8Array {
  const bytes = BINARY_FORMATS.get(format.toLowerCase())?.(text);
  if (bytes) return bytes;
  throw new SqlError(
    'CONVERSION_INVALID_INPUT',
    `'${text}' is not valid ${format}. \`try_to_binary\` gives NULL instead.`,
  );
}

const isUtf8Name = ({ constant }: Argument) => String(constant).toLowerCase() === 'utf-8';

/** Bytes as a string, for the rows where they are valid UTF-8. */
function emitValidated([bytes]: readonly Operand[], emitter: Emitter): Operand {
  emitter.require(emitCall(emitter, isUtf8Range, bytes));
  return bytes;
}

const toBinaryOverload = (isTry: boolean): ScalarOverload => ({
  params: [STRING, STRING],
  optional: 1,
  returns([, format]) {
    if (!format || constantOrNull(format, 'The format') === null) return BINARY;
    if (isTry || BINARY_FORMATS.has(String(format.constant).toLowerCase())) return BINARY;
    throw new SqlError('DATATYPE_MISMATCH.INVALID_ARG_VALUE', "The format must be 'hex', 'utf-8' or 'base64'.");
  },
  scalar: isTry ? orNull(toBytes) : toBytes,
  emit([text], emitter, { args: [, format] }) {
    if (format && isUtf8Name(format)) return text;
    return !format || String(format.constant).toLowerCase() === 'hex'
      ? emitWritten(emitter, writeFromHex, text)
      : undefined;
  },
});

export const toBinary = defineScalar({
  name: 'to_binary',
  doc: "The bytes that a string stands for in a format: 'hex' by default, 'utf-8' or 'base64'.",
  ...toBinaryOverload(false),
  examples: { "to_binary('b2s=', 'base64')": 'ok' },
});

export const tryToBinary = defineScalar({
  name: 'try_to_binary',
  doc: 'Like `to_binary`, but NULL for text that is not in the format.',
  ...toBinaryOverload(true),
  examples: { "try_to_binary('zz')": 'NULL' },
});

/** Both give undefined for what the character set cannot hold. */
type Charset = Readonly<{ encode(text: string): Buffer | undefined; decode(bytes: Buffer): string | undefined }>;

const wellFormed = (text: string) => (/\p{Cs}/u.test(text) ? undefined : text);
const oneByte = (outside: RegExp): Charset => ({
  encode: (text) => (outside.test(text) ? undefined : Buffer.from(text, 'latin1')),
  decode: (bytes) => (outside.test(bytes.toString('latin1')) ? undefined : bytes.toString('latin1')),
});
const UTF_16LE: Charset = {
  encode: (text) => Buffer.from(text, 'utf16le'),
  decode: (bytes) => (bytes.length % 2 === 0 ? wellFormed(bytes.toString('utf16le')) : undefined),
};
const UTF_16BE: Charset = {
  encode: (text) => Buffer.from(text, 'utf16le').swap16(),
  decode: (bytes) => (bytes.length % 2 === 0 ? UTF_16LE.decode(Buffer.from(bytes).swap16()) : undefined),
};
const withoutMark = (text: string | undefined) => text?.replace(/^\ufeff/, '');

const UTF_32: Charset = {
  encode: (text) => Buffer.from(Uint32Array.from(text, (character) => character.codePointAt(0)!).buffer).swap32(),
  decode(bytes) {
    if (bytes.length % 4 !== 0) return undefined;
    const isLittle = bytes.length > 0 && bytes.readUInt32LE() === 0xfeff;
    const points = Array.from({ length: bytes.length / 4 }, (_, i) =>
      isLittle ? bytes.readUInt32LE(i * 4) : bytes.readUInt32BE(i * 4),
    );
    return points.some((point) => point > 0x10ffff)
      ? undefined
      : withoutMark(points.map((point) => String.fromCodePoint(point)).join(''));
  },
};

const CHARSETS = new Map<string, Charset>([
  ['utf-8', { encode: bytesOf, decode: (bytes) => (isUtf8(bytes) ? bytes.toString() : undefined) }],
  ['us-ascii', oneByte(/[\x80-\uffff]/)],
  ['iso-8859-1', oneByte(/[\u0100-\uffff]/)],
  ['utf-16le', UTF_16LE],
  ['utf-16be', UTF_16BE],
  [
    'utf-16',
    {
      encode: (text) => UTF_16BE.encode(text && `\ufeff${text}`),
      decode: (bytes) => withoutMark((bytes[0] === 0xff && bytes[1] === 0xfe ? UTF_16LE : UTF_16BE).decode(bytes)),
    },
  ],
  ['utf-32', UTF_32],
]);

function inCharset<T>(name: string, convert: (charset: Charset) => T | undefined): T {
  const charset = CHARSETS.get(name.toLowerCase());
  if (!charset)
    throw new SqlError(
      'INVALID_PARAMETER_VALUE.CHARSET',
      `'${name}' is not one of ${[...CHARSETS.keys()].join(', ')}.`,
    );
  const result = convert(charset);
  if (result !== undefined) return result;
  throw new SqlError('MALFORMED_CHARACTER_CODING', `The value is not valid in ${name}.`);
}

export const encode = defineScalar({
  name: 'encode',
  doc: 'The bytes of a string in UTF-8, UTF-16, UTF-16BE, UTF-16LE, UTF-32, US-ASCII or ISO-8859-1.',
  params: [STRING, STRING],
  returns: BINARY,
  scalar: (text: string, name: string) => inCharset(name, (charset) => charset.encode(text)),
  emit: ([text], _, { args }) => (isUtf8Name(args[1]) ? text : undefined),
  examples: { "hex(encode('é', 'iso-8859-1'))": 'E9' },
});

export const decodeBytes = defineScalar({
  name: '$decode',
  params: [BINARY, STRING],
  returns: STRING,
  scalar: (bytes: Uint8Array, name: string) => inCharset(name, (charset) => charset.decode(bufferOf(bytes))),
  emit: (operands, emitter, { args }) => (isUtf8Name(args[1]) ? emitValidated(operands, emitter) : undefined),
});

export const decode = defineMacro({
  name: 'decode',
  doc: 'With two arguments, the reverse of `encode`. With more, the result that follows the first match of the first argument, or a last default.',
  arity: [2, Number.POSITIVE_INFINITY],
  expand([value, ...rest], { apply, call, literal }) {
    if (rest.length === 1) return call('$decode', value, rest[0]);
    const branches = rest.map((arg, i) => (i % 2 === 0 && i + 1 < rest.length ? call('<=>', value, arg) : arg));
    return apply('case', rest.length % 2 === 0 ? [...branches, literal(null, STRING)] : branches);
  },
  examples: { "decode(X'E9', 'iso-8859-1')": 'é', "decode(2, 1, 'one', 2, 'two', 'many')": 'two' },
});

/** Strings are always valid here, so these take binary values as they are. */
const utf8 = (name: string, doc: string, overload: Omit<ScalarOverload, 'params'>, example: string) =>
  defineScalar({
    name,
    doc,
    params: [TEXT],
    emit: emitValidated,
    ...overload,
    examples: { [`${name}(X'6F6B')`]: example },
  });

function validated(value: Text): string {
  if (isUtf8(bytesOf(value))) return bytesOf(value).toString();
  throw new SqlError('INVALID_UTF8_STRING', 'The value is not valid UTF-8.');
}

export const utf8Checks = [
  utf8(
    'is_valid_utf8',
    'Whether bytes are valid UTF-8.',
    { returns: BOOLEAN, scalar: (value: Text) => isUtf8(bytesOf(value)), emit: calling(isUtf8Range) },
    'true',
  ),
  utf8(
    'make_valid_utf8',
    'Bytes as a string, with U+FFFD for each invalid sequence.',
    { returns: STRING, scalar: (value: Text) => bytesOf(value).toString() },
    'ok',
  ),
  utf8(
    'validate_utf8',
    'Bytes as a string. It fails unless they are valid UTF-8.',
    { returns: STRING, scalar: validated },
    'ok',
  ),
  utf8(
    'try_validate_utf8',
    'Bytes as a string, or NULL unless they are valid UTF-8.',
    { returns: STRING, scalar: orNull(validated) },
    'ok',
  ),
];
