// What has been seen at each place in JSON records, and the type that holds it. Where values of different kinds meet,
// that is their JSON text, as in Spark.
import { SqlError } from '../../core/errors.js';
import { JsonNumber, JsonObject } from '../../core/json-reader.js';
import * as types from '../../core/types.js';
import type { Options } from '../../logical/syntax.js';
import { detects, flagOption } from '../options.js';
import { ColumnProfile, READINGS } from '../text/column-profile.js';
import { NumberProfile } from '../text/number-profile.js';
import { MAX_COLUMNS } from '../text/source.js';
import { NO_SURROUNDINGS, verdictOn } from '../text/verdict.js';
import { type LazyJson, LongJson, type Member } from './long-json.js';

const DATETIME_READINGS = READINGS.iso | READINGS.ymd | READINGS.datePattern | READINGS.timestampPattern;
/** An object with more names than this is keyed by data, and is read as a map. */
const MAX_FIELDS = 10_000;
const MAX_PLACES = 500_000;

/** What all the places of one inference share. */
type Shared = { readonly options: Options; placeCount: number };

const tooManyNames = (what: string) =>
  new SqlError('LIMIT_EXCEEDED.RECORD', `The records have more than ${what}. Declare the columns that you need.`);

/** Its state is public, so that a copy from another thread can be merged. */
export class Place {
  hasBoolean = false;
  hasText = false;
  /** Some value here is more than null, an empty string, or arrays and objects of those. */
  hasScalar = false;
  numbers?: NumberProfile;
  /** Present while all the text may be dates. */
  dates?: ColumnProfile;
  elements?: Place;
  members?: Map<string, Place>;
  /** Takes the place of the members once there are too many. */
  mapValues?: Place;
  readonly #shared: Shared;
  readonly #isRoot: boolean;

  private constructor(shared: Shared, isRoot = false) {
    this.#shared = shared;
    this.#isRoot = isRoot;
    if (++shared.placeCount > MAX_PLACES) throw tooManyNames(`${MAX_PLACES} distinct fields, nested ones included`);
  }

  static root(options: Options): Place {
    return new Place({ options, placeCount: 0 }, true);
  }

  add(json: LazyJson): void {
    if (json === null) return;
    if (json instanceof JsonObject) this.#addMembers(json.entries);
    else if (Array.isArray(json)) this.#addElements(json);
    else if (!(json instanceof LongJson)) this.#addScalar(json);
    else if (json.isObject) this.#addMembers(json.members());
    else for (const members of json.memberRuns()) this.#addElements(members.map(([, element]) => element));
  }

  merge(other: Place): this {
    this.hasBoolean ||= other.hasBoolean;
    this.hasScalar ||= other.hasScalar;
    if (other.numbers) (this.numbers ??= new NumberProfile()).merge(other.numbers);
    if (other.hasText) this.#beginText();
    if (other.hasText) this.dates = other.dates && this.dates?.merge(other.dates);
    if (other.elements) (this.elements ??= new Place(this.#shared)).merge(other.elements);
    if (other.mapValues) this.#asMap().merge(other.mapValues);
    if (other.members && !this.mapValues) this.members ??= new Map();
    for (const [name, place] of other.members ?? []) this.#member(name).merge(place);
    return this;
  }

  /** Spark sorts them by name; `detect` keeps the file's order. */
  fields(): types.Field[] {
    const { options } = this.#shared;
    const dropsEmpty = flagOption(options, 'dropFieldIfAllNull');
    const kept = [...(this.members ?? [])].filter(([, place]) => !dropsEmpty || place.#holdsScalars());
    const fields = kept.map(([name, place]) => types.field(name, place.#type()));
    return detects(options) ? fields : fields.sort((a, b) => (a.name < b.name ? -1 : 1));
  }

  #type(): types.DataType {
    const { options } = this.#shared;
    const kinds = [this.hasBoolean, this.numbers, this.hasText, this.elements, this.members ?? this.mapValues];
    if (kinds.filter(Boolean).length !== 1) return types.STRING;
    if (this.elements) return types.arrayType(this.elements.#type());
    if (this.mapValues) return types.mapType(types.STRING, this.mapValues.#type());
    if (this.members?.size) return types.structType(this.fields());
    if (this.members || flagOption(options, 'primitivesAsString')) return types.STRING;
    if (this.hasText) return this.dates ? verdictOn(this.dates, NO_SURROUNDINGS, options).type : types.STRING;
    if (!this.numbers) return types.BOOLEAN;
    const type = this.numbers.type(options) ?? types.STRING;
    return type === types.INT ? types.BIGINT : type;
  }

  #children(): Place[] {
    return [this.elements, this.mapValues, ...(this.members?.values() ?? [])].filter((place) => place !== undefined);
  }

  #holdsScalars(): boolean {
    return this.hasScalar || this.#children().some((child) => child.#holdsScalars());
  }

  #placeCount(): number {
    return this.#children().reduce((sum, child) => sum + child.#placeCount(), 1);
  }

  #addScalar(json: boolean | string | JsonNumber): void {
    if (json !== '') this.hasScalar = true;
    if (typeof json === 'boolean') this.hasBoolean = true;
    else if (json instanceof JsonNumber) (this.numbers ??= new NumberProfile()).add(json.text);
    else {
      this.#beginText();
      this.dates?.add(json);
      if (this.dates && (this.dates.readings === 0 || json.trim() === '')) this.dates = undefined;
    }
  }

  #beginText(): void {
    if (this.hasText) return;
    const { options } = this.#shared;
    this.hasText = true;
    if (!(flagOption(options, 'inferTimestamp') ?? detects(options))) return;
    this.dates = new ColumnProfile(options);
    this.dates.readings &= DATETIME_READINGS;
  }

  #addElements(elements: readonly LazyJson[]): void {
    this.elements ??= new Place(this.#shared);
    for (const element of elements) this.elements.add(element);
  }

  #addMembers(members: Iterable<Member>): void {
    if (!this.mapValues) this.members ??= new Map();
    for (const [name, value] of members) this.#member(name).add(value);
  }

  #member(name: string): Place {
    const known = this.mapValues ?? this.members!.get(name);
    if (known) return known;
    if (this.#isRoot && this.members!.size === MAX_COLUMNS) throw tooManyNames(`${MAX_COLUMNS} distinct names`);
    if (!this.#isRoot && this.members!.size === MAX_FIELDS) return this.#asMap();
    const place = new Place(this.#shared);
    this.members!.set(name, place);
    return place;
  }

  /** Joins what the members hold, and forgets their names. Gives the place of the map's values. */
  #asMap(): Place {
    this.mapValues ??= new Place(this.#shared);
    for (const member of this.members?.values() ?? []) {
      this.#shared.placeCount -= member.#placeCount();
      this.mapValues.merge(member);
    }
    this.members = undefined;
    return this.mapValues;
  }
}
