// Chooses a column's type and spelling among the readings that fit all of its values.
import { SqlError } from '../../core/errors.js';
import { BOOLEAN, DATE, type DataType, STRING, TIMESTAMP, TIMESTAMP_NTZ } from '../../core/types.js';
import type { Options } from '../../logical/syntax.js';
import { flagOption } from '../options.js';
import { type ColumnProfile, DATE_READINGS } from './column-profile.js';
import type { NumberSpelling, Spelling } from './spellings.js';
import { numberSpellingOf, patternFor } from './value-parsers.js';

export type Verdict = Readonly<{ type: DataType; spelling?: Spelling }>;

export type Surroundings = Readonly<{
  name: string;
  /** Those of the table's files. */
  delimiters: ReadonlySet<string>;
  /** What `provenSpelling` gives for each column of the table. */
  proofs: ReadonlySet<Spelling | undefined>;
}>;

export const NO_SURROUNDINGS: Surroundings = { name: '', delimiters: new Set(), proofs: new Set() };

const isOnly = (delimiter: string, delimiters: ReadonlySet<string>) =>
  delimiters.size === 1 && delimiters.has(delimiter);

/** `1,5` could be a list. Semicolons, though, are what spreadsheets write where the comma marks decimals. */
const provesDecimalCommas = (profile: ColumnProfile, delimiters: ReadonlySet<string>) =>
  isOnly(';', delimiters) || (profile.hasBothMarks && delimiters.size === 1);

/** The spelling that this column shows its file to use. A column of a comma-separated file speaks only for itself. */
export function provenSpelling(profile: ColumnProfile, delimiters: ReadonlySet<string>): Spelling | undefined {
  if (profile.isEmpty || delimiters.has(',')) return undefined;
  if (profile.allows('dmy') !== profile.allows('mdy') && !profile.allows('ymd'))
    return profile.allows('dmy') ? 'dmy' : 'mdy';
  if (profile.allows('point') === profile.allows('comma')) return undefined;
  if (profile.allows('point')) return profile.numbers.point.scale > 0 ? 'point' : undefined;
  return profile.numbers.comma.scale > 0 && provesDecimalCommas(profile, delimiters) ? 'comma' : undefined;
}

/** The one of two spellings that other columns prove, unless they prove both. */
function provenAmong<S extends Spelling>(a: S, b: S, { proofs }: Surroundings): S | undefined {
  if (proofs.has(a) === proofs.has(b)) return undefined;
  return proofs.has(a) ? a : b;
}

function ambiguous({ name }: Surroundings, example: string | undefined, question: string): never {
  const subject = example === undefined ? 'a value with a comma' : `'${example}'`;
  throw new SqlError('UNABLE_TO_INFER_SCHEMA', `In the column \`${name}\`, ${subject} is ambiguous: ${question}.`);
}

function dateVerdict(profile: ColumnProfile, surroundings: Surroundings, options: Options): Verdict {
  if (profile.hasSkippedTime && profile.hasZone) return { type: STRING };
  const isDate = !profile.hasTime && flagOption(options, 'preferDate') !== false;
  const type = isDate ? DATE : profile.hasSkippedTime ? TIMESTAMP_NTZ : TIMESTAMP;
  if (profile.allows('iso')) return { type, spelling: patternFor(type, options) ? 'ymd' : undefined };
  if (profile.allows('ymd')) return { type, spelling: 'ymd' };
  if (!profile.allows('dmy') || !profile.allows('mdy') || !profile.doubtful)
    return { type, spelling: profile.allows('dmy') ? 'dmy' : 'mdy' };
  const question =
    "the day or the month may come first. Set the option `dateOrder` to 'dmy' or 'mdy', or give a `dateFormat`";
  return {
    type,
    spelling: provenAmong('dmy', 'mdy', surroundings) ?? ambiguous(surroundings, profile.doubtful, question),
  };
}

/** Undefined if the column is to stay text. */
function numberSpelling(
  profile: ColumnProfile,
  surroundings: Surroundings,
  options: Options,
): NumberSpelling | undefined {
  const { delimiters } = surroundings;
  const proven = provenAmong('point', 'comma', surroundings);
  if (profile.allows('point') && profile.allows('comma') && profile.doubtful) {
    const hasUsualPoint = isOnly(',', delimiters) || (profile.allows('plain') && !delimiters.has(';'));
    const question =
      "its separator may group thousands or begin a fraction. Set the option `decimalSeparator` to '.' or ','";
    return proven ?? (hasUsualPoint ? 'point' : ambiguous(surroundings, profile.doubtful, question));
  }
  if (profile.allows('point') || profile.allows('plain')) return 'point';
  if (numberSpellingOf(options) || proven === 'comma') return 'comma';
  // Dots alone do not make a number of 192.168.100.200.
  if (profile.numbers.comma.scale === 0) return undefined;
  if (provesDecimalCommas(profile, delimiters)) return 'comma';
  const question = "it may be a number or a list. Set the option `decimalSeparator` to ',', or to '.' to keep the text";
  return ambiguous(surroundings, profile.withDecimalComma, question);
}

export function verdictOn(profile: ColumnProfile, surroundings: Surroundings, options: Options): Verdict {
  if (profile.isEmpty || profile.readings === 0) return { type: STRING };
  if (profile.allows('datePattern')) return { type: DATE };
  if (profile.allows('timestampPattern')) return { type: TIMESTAMP };
  if (profile.allows('boolean')) return { type: BOOLEAN };
  if (profile.readings & DATE_READINGS) return dateVerdict(profile, surroundings, options);
  const spelling = numberSpelling(profile, surroundings, options);
  const type = spelling && profile.numbers[spelling].type(options);
  if (!type) return { type: STRING };
  return { type, spelling: spelling === 'point' && profile.allows('plain') ? undefined : spelling };
}
