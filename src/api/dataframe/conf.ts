// `session.conf`.

import { SqlError } from '../../core/errors.js';
import type { Backend } from './backend.js';

export class SessionConf {
  constructor(private readonly backend: Backend) {}

  /** Without a `fallback`, a setting that has no value is an error. Secrets are hidden. */
  async get(key: string, fallback?: string): Promise<string> {
    const value = (await this.backend.setting(key)) ?? fallback;
    if (value === undefined) throw new SqlError('SQL_CONF_NOT_FOUND', `The setting ${key} has no value.`);
    return value;
  }

  /** The settings that were given a value. */
  async getAll(): Promise<Record<string, string>> {
    const rows = (await this.backend.run({ kind: 'Set' })).arrays() as [string, string][];
    return Object.fromEntries(rows);
  }

  async set(key: string, value: string | number | boolean): Promise<void> {
    if (value === undefined || value === null)
      throw new SqlError('INVALID_ARGUMENT', `Give ${key} a value, or use unset().`);
    await this.backend.changeSetting(key, String(value));
  }

  /** Returns it to the value with which the session began. */
  async unset(key: string): Promise<void> {
    await this.backend.changeSetting(key, undefined);
  }
}
