// Draws rollups of a table of events, queries as dashboards write them, and changes to the table.
// The times crowd around a moment at which a zone's clocks were set, and around the starts of buckets.

/** Each is a zone and an instant at which its clocks changed, or for a fixed zone any other. */
const MOMENTS = [
  ['UTC', '2024-12-30T00:00:00Z'],
  ['UTC', '1970-01-01T00:00:00Z'],
  ['UTC', '0001-01-01T00:00:00Z'],
  ['+05:45', '2024-03-31T18:15:00Z'],
  ['Asia/Kolkata', '2024-06-30T18:30:00Z'],
  ['America/New_York', '2025-03-09T07:00:00Z'],
  ['America/New_York', '2020-11-01T06:00:00Z'],
  // Midnight is skipped, and then the hour before it comes twice.
  ['America/Sao_Paulo', '2018-11-04T03:00:00Z'],
  ['America/Sao_Paulo', '2019-02-17T02:00:00Z'],
  // A month starts with a skipped midnight, or with a repeated one.
  ['America/Asuncion', '2023-10-01T04:00:00Z'],
  ['America/Havana', '2020-11-01T05:00:00Z'],
  // The last hour of a day is skipped.
  ['America/Nuuk', '2024-03-31T01:00:00Z'],
  // The clocks move by half an hour.
  ['Australia/Lord_Howe', '2023-09-30T15:30:00Z'],
  ['Australia/Lord_Howe', '2024-04-06T15:00:00Z'],
  // The change comes within an hour, and in the last case steps back over midnight into the month before.
  ['Pacific/Chatham', '2024-09-28T14:00:00Z'],
  ['America/St_Johns', '2009-03-08T03:31:00Z'],
  ['America/St_Johns', '2009-11-01T02:31:00Z'],
  // A whole day is skipped.
  ['Pacific/Apia', '2011-12-30T10:00:00Z'],
  ['Pacific/Kiritimati', '1994-12-31T10:00:00Z'],
  // The clocks move by 6 minutes and 32 seconds.
  ['Europe/Berlin', '1893-03-31T23:06:32Z'],
];

const MINUTE_MS = 60_000;
const DAY_MS = 86_400_000;
const MINUTES_AWAY = [0, 0, 0.25, 1, 10, 15, 29, 30, 45, 59, 60, 61, 90, 120, 1440];
const DAYS_AWAY = [0, 0, 0, 1, 1, 2, 3, 7, 30, 31, 92, 366];
const CLOCKS = [
  '00:00:00',
  '00:00:00',
  '00:00:00',
  '00:00:00.000001',
  '23:59:59.999999',
  '23:30:00',
  '01:00:00',
  '02:00:00',
  '03:00:00',
  '13:30:00',
];
const UNITS = ['minute', 'hour', 'HOUR', 'day', 'DD', 'week', 'month', 'mm', 'quarter', 'YEAR'];
const PATTERNS = ['yyyy', 'yyyy-MM', 'yyyy-MM-dd', 'QQ y', 'EEE', "d \\'h\\'", 'yyyy a', 'HH:mm', 'dd XXX', 'D'];
const FIELDS = [
  'year',
  'quarter',
  'month',
  'day',
  'dayofweek',
  'weekofyear',
  'last_day',
  'monthname',
  'hour',
  'minute',
];
const COMPARISONS = ['>=', '>=', '>', '<', '<', '<=', '='];

const MEASURES = [
  'count(*)',
  'sum(amount)',
  'count(amount)',
  'sum(n)',
  'count(n)',
  'min(ts)',
  'max(amount)',
  'sum(60 DIV n)',
  'count(DISTINCT n)',
];

const JOINS = [
  'LEFT JOIN kinds ON e.kind = kinds.name',
  'LEFT JOIN kinds ON e.kind = kinds.name AND tenant > 0',
  'LEFT JOIN kinds ON e.kind = kinds.name AND 6 DIV tenant > weight',
  'LEFT JOIN kinds ON e.n = kinds.weight',
  'LEFT JOIN (SELECT * FROM kinds WHERE weight > 1) kinds ON e.kind <=> kinds.name',
  'JOIN kinds ON e.kind = kinds.name',
  'RIGHT JOIN kinds ON e.kind = kinds.name',
  'FULL JOIN kinds ON e.kind = kinds.name',
  'LEFT JOIN kinds ON e.kind = kinds.name LEFT JOIN kinds other ON other.weight = tenant',
  'JOIN kinds other ON other.weight = tenant LEFT JOIN kinds ON other.name = kinds.name',
  'LEFT SEMI JOIN kinds other ON other.weight = tenant LEFT JOIN kinds ON 6 DIV tenant = kinds.weight',
  'LEFT ANTI JOIN kinds other ON other.name = kind LEFT JOIN kinds ON tenant = kinds.weight',
];

/** One zone, one moment, and what is drawn around it. */
export class Scene {
  constructor(random) {
    const [zone, moment] = random.pick(MOMENTS);
    this.random = random;
    this.zone = zone;
    this.momentMs = Date.parse(moment);
  }

  setup() {
    return [
      `SET TIME ZONE '${this.zone}'`,
      'DROP TABLE IF EXISTS events',
      'DROP TABLE IF EXISTS kinds',
      'CREATE TABLE events (tenant INT, kind STRING, ts TIMESTAMP, wall TIMESTAMP_NTZ, d DATE, amount DECIMAL(6, 2), n INT)',
      "CREATE TABLE kinds AS SELECT * FROM VALUES ('a', 1), ('b', 2), ('b', 3), ('z', 2), (NULL, NULL) AS t(name, weight)",
      ...(this.random.chance(0.04) ? [] : [this.#insert(60)]),
    ];
  }

  change() {
    const { random } = this;
    return random.pick([
      () => this.#insert(1 + random.below(4)),
      () => this.#insert(1 + random.below(4)),
      () => `DELETE FROM events WHERE ${this.#timeTest('ts')} AND ${this.#keyTest()} AND n = ${random.below(5)}`,
      () => `UPDATE events SET kind = 'a' WHERE amount = ${random.below(9)}.25`,
      () => `INSERT INTO kinds VALUES ('${random.pick(['a', 'c'])}', ${1 + random.below(3)})`,
      () => `DELETE FROM kinds WHERE weight = ${random.below(6)}`,
    ])();
  }

  /** A rollup, and a function that draws queries which it often answers. */
  drawRollup() {
    const { random } = this;
    const time = random.pick(['ts', 'ts', 'ts', 'ts', 'wall', 'd']);
    const timeKeys = random.pick([
      ...random.times(3, () => [this.#start(time)]),
      [`date_trunc('day', ${time})`],
      [`date_trunc('hour', ${time})`],
      [`CAST(${time} AS DATE)`],
      [`date_trunc('${random.pick(['hour', 'minute'])}', ${time})`],
      [`year(${time})`, ...random.some([`month(${time})`, `quarter(${time})`, `day(${time})`], 0.6)],
      [`date_format(${time}, '${random.pick(PATTERNS.slice(0, 4))}')`],
    ]);
    const keys = [...timeKeys, ...random.some(['tenant', 'kind'], 0.97), ...random.some(['n'], 0.15)];
    const measures = MEASURES.filter((measure) => random.chance(measure.includes('DIV') ? 0.1 : 0.96));
    const where = random.chance(0.15) ? [random.chance(0.7) ? this.#timeTest(time) : this.#keyTest()] : [];
    const join = random.chance(0.06) ? JOINS[0] : '';
    const items = [...keys, ...measures].map((item, i) => `${item} AS c${i}`);
    const cached = `SELECT ${items.join(', ')} FROM events e ${join} WHERE ${where[0] ?? 'true'} GROUP BY ${keys.join(', ')}`;
    return { cached, drawQuery: () => this.#query({ time, timeKeys, where, join }) };
  }

  #query({ time, timeKeys, where, join: cachedJoin }) {
    const { random } = this;
    const join = cachedJoin || (random.chance(0.25) ? random.pick(JOINS) : '');
    const conditions = random.shuffled([
      ...random.some(where, 0.7),
      ...random.times(random.pick([0, 0, 1, 1, 2]), () => this.#timeTest(time)),
      ...(random.chance(0.4) ? [this.#keyTest()] : []),
      ...(join && random.chance(0.3)
        ? [random.pick(['kinds.weight IS NULL', 'kinds.weight > 1', 'kinds.weight = tenant'])]
        : []),
    ]);
    if (random.chance(0.08)) conditions.push('tenant <> 0', '6 DIV tenant > 2');
    const from = `events e ${join} WHERE ${conditions.join(' AND ') || 'true'}`;
    const timeKey = () => (random.chance(0.25) ? random.pick(timeKeys) : this.#ofTime(time));
    if (random.chance(0.05))
      return `SELECT * FROM (SELECT ${timeKey()} AS g, kind, amount FROM ${from}) PIVOT (sum(amount) s, count(*) c FOR kind IN ('a', 'b', NULL))`;
    const drawn = [
      ...(random.chance(0.55) ? [timeKey()] : []),
      ...random.some(['tenant', 'kind', ...(join ? ['kinds.weight'] : [])], 0.3),
    ];
    const keys = random.chance(0.06) ? [...timeKeys, 'kind', 'tenant'].slice(0, random.pick([-1, 9])) : drawn;
    const results = random.times(1 + random.below(2), () => this.#aggregate(time, join));
    if (random.chance(0.05)) results.push('sum(count(*)) OVER ()');
    const groups = random.chance(0.12) ? `${random.pick(['ROLLUP', 'CUBE'])} (${keys})` : keys;
    const items = [...keys, ...results].map((item, i) => `${item} AS c${i}`);
    return `SELECT ${items.join(', ')} FROM ${from}${keys.length > 0 ? ` GROUP BY ${groups}` : ''}`;
  }

  #aggregate(time, join) {
    const { random } = this;
    const test = () =>
      random.chance(0.8) ? this.#keyTest() : random.pick([this.#timeTest(time), this.#timeTest(time), 'amount > 3']);
    const value = () =>
      random.pick([
        'amount',
        'amount',
        'n',
        '1',
        '0',
        'NULL',
        '2.5',
        'tenant',
        '-amount',
        'amount * tenant',
        "if(kind = 'a', -1.5, 2) * amount",
        'coalesce(amount, 0)',
        'CAST(n AS BIGINT)',
        join ? 'kinds.weight' : '1L',
      ]);
    const name = () => random.pick(['sum', 'sum', 'sum', 'count', 'count', 'avg', 'max']);
    return random.pick([
      () => 'count(*)',
      () => random.pick(MEASURES),
      () => random.pick(MEASURES),
      () => `${name()}(${value()})`,
      () => `${random.pick(MEASURES)} FILTER (WHERE ${test()})`,
      () => `${name()}(CASE WHEN ${test()} THEN ${value()} END)`,
      () => `${name()}(CASE WHEN ${test()} THEN ${value()} WHEN ${test()} THEN ${value()} ELSE ${value()} END)`,
      () => `${name()}(if(${test()}, ${value()}, ${value()}))`,
      () => random.pick([`count_if(${test()})`, `count_if(${test()})`, `count(${time})`]),
      () => `count(DISTINCT ${random.pick(['kind', 'tenant', this.#ofTime(time)])})`,
      () => `${random.pick(['min', 'max'])}(${this.#ofTime(time)})`,
      () =>
        random.pick([
          'sum(6 DIV tenant) FILTER (WHERE tenant > 0)',
          'sum(if(tenant = 0, 0, 6 DIV tenant))',
          'sum(6 DIV tenant)',
        ]),
    ])();
  }

  #keyTest() {
    return this.random.pick([
      "kind = 'a'",
      "kind <> 'b'",
      "kind IN ('b', 'none')",
      'kind IS NULL',
      'tenant = 1',
      'tenant = 2',
      'tenant > 5',
      'kind IN (SELECT name FROM kinds WHERE weight > 1)',
      'tenant NOT IN (SELECT weight FROM kinds WHERE weight > 1)',
      'EXISTS (SELECT 1 FROM kinds k WHERE k.weight = tenant)',
    ]);
  }

  #start(time) {
    const { random } = this;
    const inner = random.chance(0.2) ? this.#start(time) : time;
    const truncated = `date_trunc('${random.pick(UNITS)}', ${inner})`;
    return random.pick([
      truncated,
      truncated,
      truncated,
      `date_trunc('day', ${inner})`,
      `to_date(${inner})`,
      `trunc(${inner}, '${random.pick(UNITS.slice(4))}')`,
      `CAST(${inner} AS ${random.pick(['DATE', 'TIMESTAMP', 'TIMESTAMP_NTZ'])})`,
    ]);
  }

  #ofTime(time) {
    const { random } = this;
    const inner = random.chance(0.15) ? this.#start(time) : time;
    return random.pick([
      this.#start(time),
      `${random.pick(FIELDS)}(${inner})`,
      `${random.pick(FIELDS)}(${inner})`,
      `date_format(${inner}, '${random.pick(PATTERNS)}')`,
      random.pick([`extract(YEAROFWEEK FROM ${inner})`, `to_date(from_utc_timestamp(${inner}, 'Asia/Tokyo'))`]),
    ]);
  }

  #timeTest(time) {
    const { random } = this;
    const subject = random.chance(0.7) ? time : this.#start(time);
    const constant = () =>
      random.pick([this.#instant(), this.#instant(), `DATE '${this.#day()}'`, `TIMESTAMP_NTZ '${this.#wallClock()}'`]);
    const comparison = () => `${subject} ${random.pick(COMPARISONS)} ${constant()}`;
    return random.pick([
      comparison,
      comparison,
      comparison,
      comparison,
      () => `${subject} BETWEEN ${constant()} AND ${constant()}`,
      () => `year(${time}) ${random.pick(COMPARISONS)} ${Number(this.#day().slice(0, 4))}`,
      () => `(${comparison()} OR ${random.pick([comparison(), `${time} IS NULL`, 'tenant = 1'])})`,
      () => `NOT ${comparison()}`,
    ])();
  }

  #away(distances) {
    return this.random.pick(distances) * this.random.pick([-1, 1]);
  }

  #day() {
    const day = new Date(this.momentMs + this.#away(DAYS_AWAY) * DAY_MS).toISOString().split('T')[0];
    const text = day.startsWith('-') ? '0000-01-01' : day;
    return this.random.chance(0.15) ? `${text.slice(0, 8)}01` : text;
  }

  #wallClock() {
    return `${this.#day()} ${this.random.pick(CLOCKS)}`;
  }

  #instant() {
    if (this.random.chance(0.55)) return `TIMESTAMP '${this.#wallClock()}'`;
    const micros = BigInt(this.momentMs + this.#away(MINUTES_AWAY) * MINUTE_MS) * 1000n;
    return `timestamp_micros(${micros + BigInt(this.#away([0, 0, 1]))})`;
  }

  #insert(rowCount) {
    const { random } = this;
    const orNull = (value) => (random.chance(0.08) ? 'NULL' : value);
    const cells = () => [
      random.below(3),
      `'${random.pick(['a', 'a', 'b', 'c'])}'`,
      this.#instant(),
      `TIMESTAMP_NTZ '${this.#wallClock()}'`,
      `DATE '${this.#day()}'`,
      `${random.below(9)}.25`,
      random.chance(0.01) ? 0 : 1 + random.below(4),
    ];
    return `INSERT INTO events VALUES ${random.times(rowCount, () => `(${cells().map(orNull)})`)}`;
  }
}
