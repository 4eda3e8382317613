// Writes JSON, one object per line.

import { rowsOf } from '../../columnar/values.js';
import { containsType, type DataType, isNested, isNumeric, structType } from '../../core/types.js';
import { bufferOf } from '../../core/value-text.js';
import type { MapValue, Value } from '../../core/values.js';
import type { Options } from '../../logical/syntax.js';
import type { FormatWriter } from '../format.js';
import { flagOption } from '../options.js';
import { lineEndOf } from '../text/source.js';
import { textEncoder, textFormatter } from '../text/value-formatters.js';

type Printer = (value: Value) => string;

const unicodeEscape = (character: string) =>
  `\\u${character.charCodeAt(0).toString(16).toUpperCase().padStart(4, '0')}`;

const stringOf = (type: DataType, options: Options): Printer =>
  type.kind === 'binary' ? (value) => bufferOf(value as Uint8Array).toString('base64') : textFormatter(type, options);

function presentPrinter(type: DataType, options: Options): Printer {
  switch (type.kind) {
    case 'array': {
      const element = printerOf(type.element, options);
      return (value) => `[${(value as Value[]).map(element)}]`;
    }
    case 'map': {
      const key = stringOf(type.key, options);
      const member = printerOf(type.value, options);
      return (value) => `{${(value as MapValue).map(([k, v]) => `${JSON.stringify(key(k))}:${member(v)}`)}}`;
    }
    case 'struct': {
      const omitsNulls = flagOption(options, 'ignoreNullFields') ?? true;
      const fields = type.fields.map((child) => ({
        label: `${JSON.stringify(child.name)}:`,
        print: printerOf(child.type, options),
      }));
      return (value) =>
        `{${(value as Value[]).flatMap((child, i) => (child === null && omitsNulls ? [] : fields[i].label + fields[i].print(child)))}}`;
    }
    default: {
      const format = stringOf(type, options);
      const isBare = isNumeric(type) || type.kind === 'boolean';
      return (value) =>
        isBare && (typeof value !== 'number' || Number.isFinite(value)) ? format(value) : JSON.stringify(format(value));
    }
  }
}

function printerOf(type: DataType, options: Options): Printer {
  const print = presentPrinter(type, options);
  return (value) => (value === null ? 'null' : print(value));
}

export const writer: FormatWriter = {
  canHold: (type) =>
    !containsType(type, (part) => part.kind === 'calendarInterval' || (part.kind === 'map' && isNested(part.key))),

  createEncoder(schema, options) {
    const print = printerOf(structType(schema), options);
    const types = schema.map(({ type }) => type);
    const lineEnd = lineEndOf(options);
    const isAscii = flagOption(options, 'writeNonAsciiCharacterAsCodePoint');
    return textEncoder(options, '', (batch) => {
      const text = rowsOf(batch, types)
        .map((row) => print(row) + lineEnd)
        .join('');
      return isAscii ? text.replace(/[\u0080-\uffff]/g, unicodeEscape) : text;
    });
  },
};
