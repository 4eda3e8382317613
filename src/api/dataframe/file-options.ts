// The format and options that a reader and a writer both collect.
import type { Options } from '../../logical/syntax.js';

export type FileOptions = Readonly<Record<string, string | number | boolean | undefined>>;

export class FileSettings {
  protected formatName = 'parquet';
  protected hasDefaultFormat = true;
  protected given: Options = {};

  format(name: string): this {
    this.formatName = name.toLowerCase();
    this.hasDefaultFormat = false;
    return this;
  }

  option(name: string, value: FileOptions[string]): this {
    if (value !== undefined) this.given = { ...this.given, [name.toLowerCase()]: String(value) };
    return this;
  }

  options(options: FileOptions = {}): this {
    for (const [name, value] of Object.entries(options)) this.option(name, value);
    return this;
  }
}
