import { SETTINGS } from '../core/settings.js';
import { field, STRING } from '../core/types.js';
import { type Command, outputOfRows } from './output.js';

const SCHEMA = [field('key', STRING, false), field('value', STRING, false)];

export const set: Command<'Set'> = async ({ key, value }, { session, engine }) => {
  if (key !== undefined && key !== '-v' && value !== undefined) {
    engine.restrictions.assertSettable(key, value);
    session.settings = session.settings.with(key, value);
    engine.applySettings(session.settings);
  }
  const { settings } = session;
  const keys =
    key === undefined ? [...settings.explicit.keys()].sort() : key === '-v' ? Object.keys(SETTINGS).sort() : [key];
  return outputOfRows(
    SCHEMA,
    keys.map((name) => [name, settings.text(name) ?? '<undefined>']),
  );
};

export const reset: Command<'Reset'> = async ({ key }, { session, engine }) => {
  const initial = key === undefined ? undefined : session.initialSettings.explicit.get(key);
  if (key === undefined) session.settings = session.initialSettings;
  else session.settings = initial === undefined ? session.settings.without(key) : session.settings.with(key, initial);
  engine.applySettings(session.settings);
};
