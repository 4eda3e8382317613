// What Tab offers: commands, paths, tables, columns, keywords, functions and settings.

import { readdir } from 'node:fs/promises';
import { sep } from 'node:path';
import { SETTINGS } from '../core/settings.js';
import { publicFunctionNames } from '../functions/registry.js';
import { identifierSql } from '../logical/expression-sql.js';
import { KEYWORDS } from '../parser/keywords.js';
import { DOT_COMMANDS, withHome } from './dot-commands.js';
import type { Completions } from './editor/line-editor.js';
import { highlight } from './highlight.js';
import type { Inspector } from './inspector.js';
import { nameSql } from './reports.js';

/** Reading a schema may list files, so Tab looks at only so many tables. */
const MAX_TABLES = 30;
const NAME = String.raw`(?:[\p{L}\w]+|\x60[^\x60]*\x60)`;
/** A relation in FROM, and its alias. */
const SOURCE = new RegExp(
  String.raw`(?:\b(?:from|join|into|table)\s+|,\s*)(?=('[^':]*'|${NAME}(?:\.${NAME})*)(?:\s+(?:as\s+)?(${NAME}))?)`,
  'giu',
);
const PARTIAL_NAME = new RegExp(String.raw`(?:(${NAME})\.)?(\x60[^\x60]*|[\p{L}\w]*)$`, 'u');
const BEFORE_TABLE = /(\b(from|join|into|table|view|describe)|^\.\w+)\s+$/i;

const bare = (name: string) => name.replaceAll('`', '').toLowerCase();

function offer(typed: string, ...groups: (readonly string[])[]): Completions {
  const matching = groups.map((group) => group.filter((candidate) => bare(candidate).startsWith(bare(typed))).sort());
  return { typed, candidates: [...new Set(matching.flat())] };
}

async function paths(path: string): Promise<Completions> {
  const typed = path.slice(Math.max(path.lastIndexOf('/'), path.lastIndexOf(sep)) + 1);
  const folder = withHome(path.slice(0, path.length - typed.length)) || '.';
  const entries = await readdir(folder, { withFileTypes: true }).catch(() => []);
  const candidates = entries
    .filter(({ name }) => name.startsWith(typed) && (typed !== '' || !name.startsWith('.')))
    .map((entry) => entry.name + (entry.isDirectory() ? '/' : ''));
  return { typed, candidates: candidates.sort() };
}

/** The columns of the tables that the text names, or those of all tables while it names none. */
async function columns(text: string, qualifier: string | undefined, inspector: Inspector): Promise<string[]> {
  const tables = (await inspector.relations()).map(nameSql);
  const named = [...text.matchAll(SOURCE)].filter(
    ([lead, source]) => !lead.startsWith(',') || tables.some((table) => bare(table) === bare(source)),
  );
  const sources = named
    .filter(([, source, alias = '']) => !qualifier || [bare(source), bare(alias)].includes(bare(qualifier)))
    .map(([, source]) => source);
  const fallback = tables.filter((table) => !qualifier || bare(table) === bare(qualifier));
  const schemas = await Promise.all(
    (sources.length > 0 ? sources : fallback)
      .slice(0, MAX_TABLES)
      .map((source) => inspector.schemaOf(`SELECT * FROM ${source}`).catch(() => [])),
  );
  return schemas.flat().map(({ name }) => identifierSql(name));
}

function dotCompletions(line: string): Completions | Promise<Completions> | undefined {
  const [, name, argument] = /^\.(\w*)(?:\s+['"]?(.*))?$/.exec(line) ?? [];
  if (name === undefined) return undefined;
  if (argument === undefined) return offer(name, Object.keys(DOT_COMMANDS));
  const takes = Object.hasOwn(DOT_COMMANDS, name) ? DOT_COMMANDS[name].takes : undefined;
  return takes === 'table' ? undefined : takes === 'path' ? paths(argument) : offer(argument, takes ?? []);
}

export async function completionsFor(text: string, cursor: number, inspector: Inspector): Promise<Completions> {
  const before = text.slice(0, cursor);
  const line = before.slice(before.lastIndexOf('\n') + 1);
  const ofCommand = dotCompletions(line);
  if (ofCommand) return ofCommand;
  const lastPiece = highlight(before).at(-1)?.text ?? '';
  const [, path] = /^['"]([^'"]*)$/.exec(lastPiece) ?? /\w\.`([^`]*\/[^`]*)$/.exec(line) ?? [];
  if (path !== undefined) return paths(path);
  const [, setting] = /^\s*(?:re)?set\s+([\w.]*)$/i.exec(line) ?? [];
  if (setting !== undefined) return offer(setting, Object.keys(SETTINGS));

  // A backtick that closes a name must not be taken for the start of another.
  const subject = /^`[^`]*$/.test(lastPiece) ? line : line.replace(/`(?=[^`]*$)(?!\.[\p{L}\w]*$)/u, ' ');
  const [whole, qualifier, typed] = PARTIAL_NAME.exec(subject)!;
  const relations = await inspector.relations();
  if (BEFORE_TABLE.test(before.slice(0, cursor - whole.length))) {
    const tables = offer(whole, relations.map(nameSql));
    if (tables.candidates.length > 0 || typed === '') return tables;
  }
  const isFirstWord = /(^|;)\s*$/.test(before.slice(0, cursor - whole.length));
  const names = isFirstWord ? [] : await columns(text, qualifier, inspector);
  if (qualifier || typed === '' || typed.startsWith('`')) return offer(typed, names);
  const isLowerCase = typed === typed.toLowerCase();
  const keywords = KEYWORDS.map((word) => (isLowerCase ? word.toLowerCase() : word));
  if (isFirstWord) return offer(typed, keywords);
  const functions = publicFunctionNames().filter((name) => /^\w+$/.test(name));
  // The user's own names are the likelier, so the language's are offered only where none of those fits.
  const own = offer(typed, names, relations.map(nameSql));
  return own.candidates.length > 0 && isLowerCase
    ? own
    : offer(
        typed,
        own.candidates,
        keywords,
        functions.map((name) => `${name}(`),
      );
}
