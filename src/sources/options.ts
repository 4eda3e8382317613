// Reading the options of a file format. Names are given here as users write them, and stored in lower case.
import { SqlError } from '../core/errors.js';
import type { Options } from '../logical/syntax.js';

/** The other names that Spark has for an option. */
const ALIASES: Readonly<Record<string, readonly string[]>> = {
  sep: ['delimiter'],
  encoding: ['charset'],
  compression: ['codec', 'parquet.compression'],
};

export function textOption(options: Options, name: string): string | undefined {
  return (
    options[name.toLowerCase()] ?? ALIASES[name]?.map((alias) => options[alias]).find((text) => text !== undefined)
  );
}

export const invalidOption = (name: string, value: string, expected: string) =>
  new SqlError('INVALID_OPTIONS', `The option \`${name}\` must be ${expected}, not '${value}'.`);

export function choiceOption<T extends string>(options: Options, name: string, choices: readonly T[]): T | undefined {
  const text = textOption(options, name);
  const choice = choices.find((candidate) => candidate.toLowerCase() === text?.toLowerCase());
  if (text !== undefined && choice === undefined)
    throw invalidOption(name, text, choices.map((each) => `'${JSON.stringify(each).slice(1, -1)}'`).join(' or '));
  return choice;
}

export function flagOption(options: Options, name: string): boolean | undefined {
  const choice = choiceOption(options, name, ['true', 'false']);
  return choice && choice === 'true';
}

export function countOption(options: Options, name: string): number | undefined {
  const text = textOption(options, name);
  if (text !== undefined && !/^\d+$/.test(text)) throw invalidOption(name, text, 'a whole number');
  return text === undefined ? undefined : Number(text);
}

/** As in Spark, zero or less sets no limit, which gives undefined. */
export function limitOption(options: Options, name: string): number | undefined {
  const text = textOption(options, name) ?? '0';
  if (!/^-?\d+$/.test(text)) throw invalidOption(name, text, 'a whole number');
  return Number(text) > 0 ? Number(text) : undefined;
}

/** Whether what the options leave open is taken from the file, as in `FROM 'sales.csv'`, or has Spark's default. */
export const detects = (options: Options) => flagOption(options, 'detect') ?? false;
