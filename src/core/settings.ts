// Session settings. A Settings object never changes, so a query keeps the one it started with.

import { SqlError } from './errors.js';
import { assertHonoured, fixedValueOf } from './fixed-settings.js';
import { isSecretName, REDACTED } from './secrets.js';
import { StorageLevel } from './storage-level.js';
import { didYouMean } from './suggest.js';
import { findTimeZone } from './time-zone.js';

type Definition<T> = Readonly<{ doc: string; initial: () => string; parse: (text: string) => T | undefined }>;

const define = <T>(initial: string | (() => string), parse: Definition<T>['parse'], doc: string): Definition<T> => ({
  doc,
  parse,
  initial: typeof initial === 'string' ? () => initial : initial,
});

const flag = (text: string) => (/^(true|false)$/i.test(text) ? text.toLowerCase() === 'true' : undefined);
const count = (text: string) => (/^[1-9]\d{0,8}$/.test(text) ? Number(text) : undefined);
const countOrUnlimited = (text: string) => (text === '-1' ? Number.POSITIVE_INFINITY : count(text));
const seconds = (text: string) => (/^\d+(\.\d+)?$/.test(text) ? Number(text) : undefined);

/** Reads `512MB`, `4g` or a number of bytes. Units are powers of 1024, as in Spark. */
export function parseBytes(text: string): number | undefined {
  const match = /^(\d+(?:\.\d+)?)\s*(?:([kmgt])i?)?b?$/i.exec(text.trim());
  return match ? Math.floor(Number(match[1]) * 1024 ** ' kmgt'.indexOf(match[2]?.toLowerCase() ?? ' ')) : undefined;
}

let machineZone: string | undefined;
const defaultZone = () => (machineZone ??= new Intl.DateTimeFormat().resolvedOptions().timeZone ?? 'UTC');

export const SETTINGS = {
  'spark.sql.session.timeZone': define(
    defaultZone,
    (text) => findTimeZone(text)?.id,
    'The zone in which timestamps are read and shown.',
  ),
  'spark.sql.defaultCacheStorageLevel': define(
    'MEMORY_AND_DISK',
    StorageLevel.fromString,
    'The level of caches that name none.',
  ),
  'spark.sql.cteRecursionLevelLimit': define(
    '100',
    countOrUnlimited,
    'How many levels a recursive CTE may have; -1 allows any number.',
  ),
  'spark.sql.cteRecursionRowLimit': define(
    '1000000',
    countOrUnlimited,
    'How many rows a recursive CTE may give; -1 allows any number.',
  ),
  'spark.sql.sources.partitionOverwriteMode': define(
    'STATIC',
    (text) => (['static', 'dynamic'] as const).find((mode) => mode === text.toLowerCase()),
    'What an overwrite replaces: with STATIC all partitions that match, with DYNAMIC those for which it has rows.',
  ),
  'spark.sql.mapKeyDedupPolicy': define(
    'EXCEPTION',
    (text) => (['EXCEPTION', 'LAST_WIN'] as const).find((policy) => policy === text.toUpperCase()),
    'What a function that builds a map does with a repeated key: EXCEPTION fails, and LAST_WIN keeps the last value.',
  ),
  'spark.local.dir': define(
    '',
    (text) => text.split(',').filter(Boolean),
    'Folders, separated by commas, over which cached blocks and their copies are spread.',
  ),
  'spark.memory.offHeap.size': define(
    '0',
    parseBytes,
    'A budget of their own for OFF_HEAP caches; with 0 they share the main one.',
  ),
  'spark.driver.maxResultSize': define('1GB', parseBytes, 'The size of a result that is held whole; 0 allows any.'),
  'hearth.stream.idleSeconds': define(
    '300',
    seconds,
    'How long a stream may go unread before it is ended; 0 allows any time.',
  ),
  'hearth.cache.reuse': define('true', flag, 'Whether queries are answered from cached plans.'),
  'hearth.cache.auto': define('false', flag, 'Whether repeated work is cached without being asked, in spare memory.'),
  'hearth.cache.maxDiskBytes': define('10GB', parseBytes, 'Disk space for cached blocks that no open cache uses.'),
  'hearth.files.trustSeconds': define(
    '0',
    seconds,
    'How long a check of file versions is trusted. With 0 every query checks.',
  ),
  'hearth.files.likeSpark': define(
    'false',
    flag,
    "Whether files are read and quoted as Spark does it, where Hearth's way differs. It is on for PySpark clients.",
  ),
  'hearth.files.workingFolder': define(
    '',
    (text) => text,
    "The folder at which relative paths start. By default it is the process's.",
  ),
  'hearth.optimizer.enabled': define(
    'true',
    flag,
    'Whether the optional optimizer rules run. They also keep removed rows from raising errors.',
  ),
  'hearth.execution.batchRows': define('32768', count, 'Rows per batch.'),
  'hearth.execution.inlineRows': define(
    '20000',
    (text) => (text === '0' ? 0 : count(text)),
    'Work on at most this many rows may run on the calling thread, and up to twelve times as many that are in memory.',
  ),
  'hearth.execution.kernels': define(
    'auto',
    (text) => (['auto', 'always', 'never'] as const).find((mode) => mode === text),
    'When expressions and aggregates use generated code: auto, always or never.',
  ),
} as const;

export type SettingName = keyof typeof SETTINGS;
type SettingValue<N extends SettingName> = (typeof SETTINGS)[N] extends Definition<infer T> ? T : never;

const isKnown = (name: string): name is SettingName => Object.hasOwn(SETTINGS, name);

export class Settings {
  readonly #parsed = new Map<SettingName, unknown>();

  constructor(readonly explicit: ReadonlyMap<string, string> = new Map()) {}

  get<N extends SettingName>(name: N): SettingValue<N> {
    if (!this.#parsed.has(name)) this.#parsed.set(name, SETTINGS[name].parse(this.text(name)!));
    return this.#parsed.get(name) as SettingValue<N>;
  }

  /** The value as it is shown to users, with secrets hidden. */
  text(name: string): string | undefined {
    if (isSecretName(name) && this.explicit.has(name)) return REDACTED;
    return this.explicit.get(name) ?? (isKnown(name) ? SETTINGS[name].initial() : fixedValueOf(name));
  }

  with(name: string, text: string): Settings {
    if (isKnown(name) && SETTINGS[name].parse(text) === undefined) {
      throw new SqlError('INVALID_CONF_VALUE', `'${text}' is not a value of ${name}. ${SETTINGS[name].doc}`);
    }
    if (!isKnown(name) && name.toLowerCase().startsWith('hearth.')) {
      throw new SqlError(
        'SQL_CONF_NOT_FOUND',
        `There is no setting ${name}.${didYouMean(name, Object.keys(SETTINGS))}`,
      );
    }
    assertHonoured(name, text);
    return new Settings(new Map(this.explicit).set(name, text));
  }

  without(name: string): Settings {
    return new Settings(new Map([...this.explicit].filter(([other]) => other !== name)));
  }
}
