// The reference pages, from the definitions. tests/reference.test.mjs checks them, and `npm run docs` rewrites them.
import { FIXED_SETTINGS } from '../src/core/fixed-settings.js';
import { SETTINGS } from '../src/core/settings.js';
import { FAMILIES } from '../src/functions/registry.js';
import { usageOf } from '../src/functions/usage.js';

const NOTICE = '<!-- Generated from the definitions by `npm run docs`. -->';

const TITLES = {
  aggregate: 'Aggregates',
  cast: 'Casts',
  collection: 'Arrays, maps and structs',
  datetime: 'Dates and times',
  formats: 'JSON, CSV and other formats',
  generator: 'Generators',
  grouping: 'Grouping',
  math: 'Mathematics',
  operators: 'Operators and conditions',
  string: 'Strings',
  system: 'Hashes, encryption and the session',
  window: 'Window functions',
};

const page = (title, parts) => `${[`# ${title}`, NOTICE, ...parts].join('\n\n')}\n`;
const code = (text) => `\`${text}\``;
const table = (head, rows) =>
  [head, head.map(() => '---'), ...rows].map((cells) => `| ${cells.join(' | ')} |`).join('\n');

function functionEntry(definition) {
  const { name, aliases = [], doc, examples = {} } = definition;
  const calls = Object.entries(examples).map(([sql, result]) =>
    `SELECT ${sql}; -- ${result.replaceAll('\n', '\\n')}`.trimEnd(),
  );
  return [
    `### ${[name, ...aliases].map(code).join(', ')}`,
    `${usageOf(definition).map(code).join(', ')}`,
    doc,
    ...(calls.length > 0 ? [['```sql', ...calls, '```'].join('\n')] : []),
  ];
}

export function functionsPage() {
  const sections = Object.entries(FAMILIES).flatMap(([family, exports]) => {
    const definitions = Object.values(exports)
      .flat()
      .filter(({ doc }) => doc);
    definitions.sort((a, b) => (a.name < b.name ? -1 : 1));
    return [`## ${TITLES[family] ?? family}`, ...definitions.flatMap(functionEntry)];
  });
  return page('Functions', [
    'Arguments in square brackets are optional. `DESCRIBE FUNCTION EXTENDED name` gives the same text. [SQL](sql.md) lists the functions of Spark that are refused.',
    ...sections,
  ]);
}

export function settingsPage() {
  const defaultText = (name, text) => (name === 'spark.sql.session.timeZone' ? "The machine's" : text && code(text));
  return page('Settings', [
    '`SET name = value` changes a setting for the session, `SET name` shows it and `RESET name` restores it. `Session.open({ settings })` and `hearth --conf name=value` set the starting values. An unknown `hearth.*` name is an error. Other names, such as those that tune a cluster, are accepted and have no effect. [Files](files.md) describes the settings for S3.',
    table(
      ['Setting', 'Default', 'Meaning'],
      Object.entries(SETTINGS).map(([name, { initial, doc }]) => [code(name), defaultText(name, initial()), doc]),
    ),
    '## Fixed settings',
    'These change answers in Spark. Hearth accepts only the value below, and only `false` for any other `spark.sql.legacy.*`.\n`spark.sql.parquet.mergeSchema` may also be `true`, since the columns of all files are merged either way.',
    table(
      ['Setting', 'Value'],
      [...FIXED_SETTINGS].sort().map((pair) => pair.map(code)),
    ),
  ]);
}
