// The columns of CSV files, with types that keep every value in them.
import { SqlError } from '../../core/errors.js';
import { field } from '../../core/types.js';
import type { Options } from '../../logical/syntax.js';
import type { FileVersion } from '../../logical/table.js';
import type { Inferred, Survey, Surveyor } from '../format.js';
import { mapOverlapping } from '../map-overlapping.js';
import { detects, flagOption } from '../options.js';
import { oncePerVersion } from '../per-file.js';
import { ColumnProfile, DATE_READINGS, NUMBER_READINGS, READINGS } from '../text/column-profile.js';
import type { ByteRange } from '../text/source.js';
import type { Spelling } from '../text/spellings.js';
import { zoneOf } from '../text/value-parsers.js';
import { IsoTimestamp, NullTest, readIsoDate, ShortNumber } from './fields.js';
import { type Layout, layoutOf } from './layout.js';
import { namedCount, type Rows, rangesOf, rowsOf } from './rows.js';

const PATTERN_READINGS = READINGS.datePattern | READINGS.timestampPattern;
const SEMICOLON = 59;
/** `1.234` may be a whole number with its thousands grouped. */
const GROUP_DIGITS = 3;

function addColumn(
  profile: ColumnProfile,
  { records, rows }: Rows,
  position: number,
  nullTest: NullTest,
  timestamp: IsoTimestamp,
): void {
  const { bytes, starts, ends, firstFields } = records;
  const { point, comma } = profile.numbers;
  const number = new ShortNumber();
  for (let row = 0; row < rows.length && profile.readings !== 0; row++) {
    const at = firstFields[rows[row]] + position;
    if (at >= firstFields[rows[row] + 1] || nullTest.isNull(records, at)) continue;
    // Once the first value has ruled out most readings, the usual spellings need no string.
    const readings = profile.isEmpty || profile.readings & PATTERN_READINGS ? 0 : profile.readings;
    if (readings & DATE_READINGS && readIsoDate(bytes, starts[at], ends[at]) !== undefined) continue;
    if (readings & DATE_READINGS && !Number.isNaN(timestamp.read(bytes, starts[at], ends[at]))) {
      profile.hasTime = true;
      profile.hasZone ||= timestamp.isUtc;
      continue;
    }
    const isShort = readings & NUMBER_READINGS && number.read(bytes, starts[at], ends[at]) && !number.hasLeadingZero;
    if (!isShort || (number.scale === GROUP_DIGITS && readings & READINGS.comma)) {
      profile.add(records.textOf(at));
      continue;
    }
    point.addShort(number.wholeDigits, number.scale, number.unscaled[0]);
    if (number.scale > 0) profile.readings &= ~READINGS.comma;
    else comma.addShort(number.wholeDigits, 0, number.unscaled[0]);
  }
}

type Location = Readonly<{ layout: Layout; range: ByteRange }>;

export async function survey({ location, options }: Survey): Promise<ColumnProfile[]> {
  const { layout, range } = location as Location;
  const profiles = layout.names.map(() => new ColumnProfile(options));
  const [nullTest, timestamp] = [new NullTest(options), new IsoTimestamp(zoneOf(options))];
  for await (const rows of rowsOf(layout, range, layout.names, options)) {
    for (const [position, profile] of profiles.entries()) addColumn(profile, rows, position, nullTest, timestamp);
    if (profiles.every(({ readings }) => readings === 0)) break;
  }
  return profiles;
}

const profilesOf = oncePerVersion(async (file, options: Options, elsewhere: Surveyor) => {
  const layout = await layoutOf(file, options);
  const infersTypes = flagOption(options, 'inferSchema') ?? detects(options);
  const ranges = infersTypes ? await rangesOf(file, layout) : [];
  const run = ranges.length > 1 ? (elsewhere as typeof survey) : survey;
  const parts = await mapOverlapping(ranges, (range) => run({ format: 'csv', location: { layout, range }, options }));
  const profiles = layout.names.map((_, i) =>
    parts.reduce((all, part) => all.merge(part[i]), new ColumnProfile(options)),
  );
  // A delimiter at the end of each line makes no column.
  const minWidth = detects(options) && infersTypes ? namedCount(layout) : profiles.length;
  const width = Math.max(minWidth, profiles.findLastIndex(({ isEmpty }) => !isEmpty) + 1);
  return {
    columns: layout.names.slice(0, width).map((name, i) => ({ name, profile: profiles[i] })),
    hasSemicolons: layout.dialect.delimiter[0] === SEMICOLON,
  };
});

export const inferredSpellings = (options: Options) => new Map<string, Spelling>(JSON.parse(options.spellings ?? '[]'));

export async function inferSchema(
  files: readonly FileVersion[],
  options: Options,
  elsewhere: Surveyor,
): Promise<Inferred> {
  const surveys = await mapOverlapping(files, (file) => profilesOf(file, options, elsewhere));
  const merged = new Map<string, Readonly<{ name: string; profile: ColumnProfile }>>();
  for (const { name, profile } of surveys.flatMap(({ columns }) => columns)) {
    if (!merged.has(name.toLowerCase())) merged.set(name.toLowerCase(), { name, profile: new ColumnProfile(options) });
    merged.get(name.toLowerCase())!.profile.merge(profile);
  }
  if (merged.size === 0)
    throw new SqlError('UNABLE_TO_INFER_SCHEMA', `${files[0].path} is empty, so it has no columns.`);
  const proofs = new Set([...merged.values()].map(({ profile }) => profile.proof));
  const hasSemicolons = surveys.some((survey) => survey.hasSemicolons);
  const verdicts = [...merged.values()].map(({ name, profile }) => ({
    name,
    ...profile.verdict(name, proofs, hasSemicolons),
  }));
  return {
    columns: verdicts.map(({ name, type }) => field(name, type)),
    options: {
      spellings: JSON.stringify(verdicts.flatMap(({ name, spelling }) => (spelling ? [[name, spelling]] : []))),
    },
  };
}
