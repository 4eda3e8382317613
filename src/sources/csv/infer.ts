// The columns of CSV files, with types that keep every value in them.

import { SqlError } from '../../core/errors.js';
import { mapOverlapping } from '../../core/map-overlapping.js';
import { field } from '../../core/types.js';
import { bufferOf } from '../../core/value-text.js';
import type { Options } from '../../logical/syntax.js';
import type { FileVersion } from '../../logical/table.js';
import type { Inferred, Surveyor } from '../format.js';
import { isLikeSpark } from '../like-spark.js';
import { detects, flagOption } from '../options.js';
import { oncePerVersion } from '../per-file.js';
import { ColumnProfile } from '../text/column-profile.js';
import type { Spelling } from '../text/spellings.js';
import { surveyorFor, surveyRanges } from '../text/surveys.js';
import { provenSpelling, verdictOn } from '../text/verdict.js';
import { layoutOf } from './layout.js';
import { namedCount, rangesOf } from './rows.js';
import { survey } from './survey.js';

const profilesOf = oncePerVersion(async (file, options: Options, surveyOnWorker: Surveyor) => {
  const layout = await layoutOf(file, options);
  const infersTypes = flagOption(options, 'inferSchema') ?? detects(options);
  const parts = await surveyRanges(
    async (onRange) => (infersTypes ? rangesOf(file, layout, onRange) : []),
    (range) =>
      surveyorFor(layout.source, survey, surveyOnWorker)({ format: 'csv', location: { layout, range }, options }),
  );
  const profiles = layout.names.map((_, i) =>
    parts.reduce((all, part) => all.merge(part[i]), new ColumnProfile(options)),
  );
  // A delimiter at the end of each line makes no column.
  const minWidth = detects(options) && infersTypes ? namedCount(layout) : profiles.length;
  const width = Math.max(minWidth, profiles.findLastIndex(({ isEmpty }) => !isEmpty) + 1);
  return {
    columns: layout.names.slice(0, width).map((name, i) => ({ name, profile: profiles[i] })),
    delimiter: bufferOf(layout.dialect.delimiter).toString(),
  };
});

export const inferredSpellings = (options: Options) => new Map<string, Spelling>(JSON.parse(options.spellings ?? '[]'));

/** Spark takes the names of one file, and the columns of the others as they come. */
export const mergesByPosition = (options: Options) =>
  isLikeSpark(options) && flagOption(options, 'enforceSchema') === true;

export async function inferSchema(
  files: readonly FileVersion[],
  options: Options,
  surveyOnWorker: Surveyor,
): Promise<Inferred> {
  const surveys = await mapOverlapping(files, (file) => profilesOf(file, options, surveyOnWorker));
  const merged = new Map<string, Readonly<{ name: string; profile: ColumnProfile }>>();
  const first = surveys.find(({ columns }) => columns.length > 0)?.columns ?? [];
  const columnsOf = ({ columns }: (typeof surveys)[number]) =>
    mergesByPosition(options)
      ? columns.slice(0, first.length).map(({ profile }, i) => ({ name: first[i].name, profile }))
      : columns;
  for (const { name, profile } of surveys.flatMap(columnsOf)) {
    if (!merged.has(name.toLowerCase())) merged.set(name.toLowerCase(), { name, profile: new ColumnProfile(options) });
    merged.get(name.toLowerCase())!.profile.merge(profile);
  }
  if (merged.size === 0)
    throw new SqlError('UNABLE_TO_INFER_SCHEMA', `${files[0].path} is empty, so it has no columns.`);
  const delimiters = new Set(surveys.map(({ delimiter }) => delimiter));
  const proofs = new Set([...merged.values()].map(({ profile }) => provenSpelling(profile, delimiters)));
  const verdicts = [...merged.values()].map(({ name, profile }) => ({
    name,
    ...verdictOn(profile, { name, proofs, delimiters }, options),
  }));
  return {
    columns: verdicts.map(({ name, type }) => field(name, type)),
    options: {
      spellings: JSON.stringify(verdicts.flatMap(({ name, spelling }) => (spelling ? [[name, spelling]] : []))),
    },
  };
}
