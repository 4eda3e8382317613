// Rows and schemas as Spark's show() and printSchema() print them.
import { rowsOf } from '../../columnar/values.js';
import type { Output } from '../../commands/output.js';
import type { TimeZone } from '../../core/time-zone.js';
import { type DataType, type Field, isNested, typeName } from '../../core/types.js';
import { bracketedHex, formatValue } from '../../core/value-text.js';
import type { MapValue, Value } from '../../core/values.js';
import { html } from '../../ui/html.js';

const MIN_WIDTH = 3;
const ESCAPES: Readonly<Record<string, string>> = {
  '\n': 'n',
  '\r': 'r',
  '\t': 't',
  '\f': 'f',
  '\b': 'b',
  '\v': 'v',
  '\x07': 'a',
};
const WIDE =
  /[\u1100-\u115f\u2e80-\ua4cf\uac00-\ud7a3\uf900-\ufaff\ufe10-\ufe19\ufe30-\ufe6f\uff00-\uff60\uffe0-\uffe6]/g;

const widthOf = (text: string) => text.length + (text.match(WIDE)?.length ?? 0);

const escaped = (text: string) =>
  text.replace(
    /\p{Cc}/gu,
    (control) => `\\${ESCAPES[control] ?? `x${control.charCodeAt(0).toString(16).padStart(2, '0')}`}`,
  );

function cellText(value: Value, type: DataType, zone: TimeZone): string {
  if (value === null) return 'NULL';
  const text = (child: Value, childType: DataType) => cellText(child, childType, zone);
  switch (type.kind) {
    case 'binary':
      return bracketedHex(value as Uint8Array);
    case 'array':
      return `[${(value as Value[]).map((element) => text(element, type.element)).join(', ')}]`;
    case 'map':
      return `{${(value as MapValue).map(([k, v]) => `${text(k, type.key)} -> ${text(v, type.value)}`).join(', ')}}`;
    case 'struct':
      return `{${(value as Value[]).map((child, i) => text(child, type.fields[i].type)).join(', ')}}`;
    default:
      return formatValue(value, type, zone);
  }
}

function shortened(text: string, maxLength: number): string {
  if (maxLength <= 0 || text.length <= maxLength) return text;
  return maxLength < 4 ? text.slice(0, maxLength) : `${text.slice(0, maxLength - 3)}...`;
}

const widest = (texts: readonly string[]) => texts.reduce((width, text) => Math.max(width, widthOf(text)), MIN_WIDTH);
const padding = (text: string, width: number) => ' '.repeat(width - widthOf(text));

function tableLines(names: readonly string[], rows: readonly string[][], alignsRight: boolean): string[] {
  const widths = names.map((name, i) => widest([name, ...rows.map((row) => row[i])]));
  const rule = `+${widths.map((width) => '-'.repeat(width)).join('+')}+`;
  const line = (cells: readonly string[]) =>
    `|${cells.map((cell, i) => (alignsRight ? padding(cell, widths[i]) + cell : cell + padding(cell, widths[i]))).join('|')}|`;
  return [rule, line(names), rule, ...rows.map(line), rule];
}

function recordLines(names: readonly string[], rows: readonly string[][]): string[] {
  const nameWidth = widest(names);
  const cellWidth = widest(rows.flat());
  return rows.flatMap((row, number) => [
    `-RECORD ${number}`.padEnd(nameWidth + cellWidth + 5, '-'),
    ...row.map((cell, i) => ` ${names[i]}${padding(names[i], nameWidth)} | ${cell}${padding(cell, cellWidth)} `),
  ]);
}

type Shown = Output & Readonly<{ zone(): TimeZone }>;

/** A row beyond `rowCount` tells that there are more. A `maxLength` of 0 cuts no cell. */
function cellsOf({ schema, batches, zone }: Shown, rowCount: number, maxLength: number) {
  const types = schema.map(({ type }) => type);
  const all = batches.flatMap((batch) => rowsOf(batch, types));
  const rows = all
    .slice(0, rowCount)
    .map((row) => row.map((value, i) => shortened(escaped(cellText(value, types[i], zone())), maxLength)));
  const notes = all.length > rowCount ? [`only showing top ${rowCount} ${rowCount === 1 ? 'row' : 'rows'}`] : [];
  return { names: schema.map(({ name }) => escaped(name)), rows, notes };
}

export function showText(shown: Shown, rowCount: number, maxLength: number, isVertical: boolean): string {
  const { names, rows, notes } = cellsOf(shown, rowCount, maxLength);
  if (isVertical && rows.length === 0) return '(0 rows)';
  return [...(isVertical ? recordLines(names, rows) : tableLines(names, rows, maxLength > 0)), ...notes].join('\n');
}

/** As in Spark, a line break follows the rows, but not a closing note. */
export const withClosingLineBreak = (text: string) => (/(rows?|\(0 rows\))$/.test(text) ? text : `${text}\n`);

/** The table that a notebook shows for a DataFrame. */
export function showHtml(shown: Shown, rowCount: number, maxLength: number): string {
  const { names, rows, notes } = cellsOf(shown, rowCount, maxLength);
  const head = html`<tr>${names.map((name) => html`<th>${name}</th>`)}</tr>`;
  const body = rows.map((row) => html`<tr>${row.map((cell) => html`<td>${cell}</td>`)}</tr>`);
  return ["<table border='1'>", ...[head, ...body].map(({ text }) => text), '</table>', ...notes, ''].join('\n');
}

const TREE_NAMES: Readonly<Record<string, string>> = {
  tinyint: 'byte',
  smallint: 'short',
  int: 'integer',
  bigint: 'long',
};

function treeLines(name: string, type: DataType, note: string, indent: string): string[] {
  const inner = `${indent}    |`;
  const head = `${indent}-- ${name}: ${isNested(type) ? type.kind : (TREE_NAMES[type.kind] ?? typeName(type))}${note}`;
  if (type.kind === 'array')
    return [head, ...treeLines('element', type.element, ` (containsNull = ${type.containsNull})`, inner)];
  if (type.kind === 'map')
    return [
      head,
      ...treeLines('key', type.key, '', inner),
      ...treeLines('value', type.value, ` (valueContainsNull = ${type.valueContainsNull})`, inner),
    ];
  return [head, ...(type.kind === 'struct' ? fieldLines(type.fields, inner) : [])];
}

const fieldLines = (fields: readonly Field[], indent: string) =>
  fields.flatMap(({ name, type, nullable }) => treeLines(escaped(name), type, ` (nullable = ${nullable})`, indent));

/** With a `maxDepth`, the fields that lie deeper are left out. */
export function schemaText(fields: readonly Field[], maxDepth = Number.POSITIVE_INFINITY): string {
  const depthOf = (line: string) => line.slice(0, line.indexOf('--')).split('|').length - 1;
  return ['root', ...fieldLines(fields, ' |').filter((line) => depthOf(line) <= maxDepth)].join('\n');
}
