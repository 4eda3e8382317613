// The columns of JSON files, from all of their records.
import { SqlError } from '../../core/errors.js';
import { JsonObject } from '../../core/json-reader.js';
import { mapOverlapping } from '../../core/map-overlapping.js';
import type { Options } from '../../logical/syntax.js';
import type { FileVersion } from '../../logical/table.js';
import type { Inferred, Survey, Surveyor } from '../format.js';
import { oncePerVersion } from '../per-file.js';
import { corruptColumnOf } from '../text/malformed.js';
import { surveyorFor, surveyRanges } from '../text/surveys.js';
import { Place } from './place.js';
import { type Location, layoutOf, located, rangesOf, recordsOf } from './records.js';

export async function survey({ location, options }: Survey): Promise<Place> {
  const { layout, range } = location as Location;
  const root = Place.root(options);
  for await (const records of recordsOf(layout, range, options))
    for (const record of records) {
      try {
        root.add(record.object ?? new JsonObject([[corruptColumnOf(options)!, 'text']]));
      } catch (error) {
        throw await located(error, layout.source, record);
      }
    }
  return root;
}

const placeOf = oncePerVersion(async (file, options: Options, surveyOnWorker: Surveyor) => {
  const layout = await layoutOf(file, options);
  const parts = await surveyRanges(
    (onRange) => rangesOf(file, layout, onRange),
    (range) =>
      surveyorFor(layout.source, survey, surveyOnWorker)({ format: 'json', location: { layout, range }, options }),
  );
  return parts.reduce((all, part) => all.merge(part), Place.root(options));
});

export async function inferSchema(
  files: readonly FileVersion[],
  options: Options,
  surveyOnWorker: Surveyor,
): Promise<Inferred> {
  const places = await mapOverlapping(files, (file) => placeOf(file, options, surveyOnWorker));
  const columns = places.reduce((all, place) => all.merge(place), Place.root(options)).fields();
  if (columns.length === 0)
    throw new SqlError('UNABLE_TO_INFER_SCHEMA', `${files[0].path} has no fields to take the columns from.`);
  return { columns };
}
