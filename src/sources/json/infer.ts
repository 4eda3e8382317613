// The columns of JSON files. Where values of different kinds meet, the column is their JSON text, as in Spark.
import { SqlError } from '../../core/errors.js';
import { type Json, JsonNumber, JsonObject } from '../../core/json-reader.js';
import { mapOverlapping } from '../../core/map-overlapping.js';
import * as types from '../../core/types.js';
import type { Options } from '../../logical/syntax.js';
import type { FileVersion } from '../../logical/table.js';
import type { Inferred, Survey, Surveyor } from '../format.js';
import { detects, flagOption } from '../options.js';
import { oncePerVersion } from '../per-file.js';
import { ColumnProfile, READINGS } from '../text/column-profile.js';
import { corruptColumnOf } from '../text/malformed.js';
import { NumberProfile } from '../text/number-profile.js';
import { surveyRanges } from '../text/surveys.js';
import { type Location, layoutOf, rangesOf, recordsOf } from './records.js';

const DATETIME_READINGS = READINGS.iso | READINGS.ymd | READINGS.datePattern | READINGS.timestampPattern;
/** An object with more names than this is keyed by data, and is read as a map. */
const MAX_FIELDS = 10_000;

/** What has been seen at one place in the records. Its state is public, so that a copy from another thread can be merged. */
class Place {
  hasBoolean = false;
  numbers?: NumberProfile;
  texts?: ColumnProfile;
  elements?: Place;
  members?: Map<string, Place>;

  constructor(private readonly options: Options) {}

  add(json: Json): void {
    if (typeof json === 'boolean') this.hasBoolean = true;
    else if (typeof json === 'string') this.#addText(json);
    else if (json instanceof JsonNumber) (this.numbers ??= new NumberProfile()).add(json.text);
    else if (json instanceof JsonObject) {
      this.members ??= new Map();
      for (const [name, value] of json.entries) this.#member(name).add(value);
    } else if (json) {
      this.elements ??= new Place(this.options);
      for (const element of json) this.elements.add(element);
    }
  }

  merge(other: Place): this {
    this.hasBoolean ||= other.hasBoolean;
    if (other.numbers) (this.numbers ??= new NumberProfile()).merge(other.numbers);
    if (other.texts) (this.texts ??= new ColumnProfile(this.options)).merge(other.texts);
    if (other.elements) (this.elements ??= new Place(this.options)).merge(other.elements);
    if (other.members) this.members ??= new Map();
    for (const [name, place] of other.members ?? []) this.#member(name).merge(place);
    return this;
  }

  /** Spark sorts them by name; `detect` keeps the file's order. */
  fields(): types.Field[] {
    const fields = [...(this.members ?? [])].map(([name, place]) => types.field(name, place.#type()));
    return detects(this.options) ? fields : fields.sort((a, b) => (a.name < b.name ? -1 : 1));
  }

  #type(): types.DataType {
    const kinds = [this.hasBoolean, this.numbers, this.texts, this.elements, this.members].filter(Boolean);
    if (kinds.length !== 1) return types.STRING;
    if (this.elements) return types.arrayType(this.elements.#type());
    if (this.members && this.members.size > MAX_FIELDS) {
      const values = [...this.members.values()].reduce((all, place) => all.merge(place), new Place(this.options));
      return types.mapType(types.STRING, values.#type());
    }
    if (this.members?.size) return types.structType(this.fields());
    if (this.members || flagOption(this.options, 'primitivesAsString')) return types.STRING;
    if (this.texts) return this.texts.verdict('', new Set()).type;
    if (!this.numbers) return types.BOOLEAN;
    const type = this.numbers.type(flagOption(this.options, 'prefersDecimal') ?? false) ?? types.STRING;
    return type === types.INT ? types.BIGINT : type;
  }

  #addText(text: string): void {
    if (!this.texts) {
      this.texts = new ColumnProfile(this.options);
      this.texts.readings &=
        (flagOption(this.options, 'inferTimestamp') ?? detects(this.options)) ? DATETIME_READINGS : 0;
    }
    if (text.trim() === '') this.texts.readings = 0;
    if (this.texts.readings !== 0) this.texts.add(text);
  }

  #member(name: string): Place {
    const members = this.members!;
    if (!members.has(name)) members.set(name, new Place(this.options));
    return members.get(name)!;
  }
}

export async function survey({ location, options }: Survey): Promise<Place> {
  const { layout, range } = location as Location;
  const root = new Place(options);
  for await (const records of recordsOf(layout, range, options))
    for (const { members } of records)
      root.add(new JsonObject(members ? [...members] : [[corruptColumnOf(options)!, '']]));
  return root;
}

const placeOf = oncePerVersion(async (file, options: Options, elsewhere: Surveyor) => {
  const layout = await layoutOf(file, options);
  const parts = await surveyRanges(
    (onRange) => rangesOf(file, layout, onRange),
    (range, isOnlyRange) =>
      (isOnlyRange ? survey : (elsewhere as typeof survey))({ format: 'json', location: { layout, range }, options }),
  );
  return parts.reduce((all, part) => all.merge(part), new Place(options));
});

export async function inferSchema(
  files: readonly FileVersion[],
  options: Options,
  elsewhere: Surveyor,
): Promise<Inferred> {
  const places = await mapOverlapping(files, (file) => placeOf(file, options, elsewhere));
  const columns = places.reduce((all, place) => all.merge(place), new Place(options)).fields();
  if (columns.length === 0)
    throw new SqlError('UNABLE_TO_INFER_SCHEMA', `${files[0].path} has no fields to take the columns from.`);
  return { columns };
}
