// Keys and passwords, which are masked wherever SQL or settings are shown or stored.

const SECRET_WORD = '(?:secret|passw(?:or)?d|token|credential|(?:access|account|api|private)[._-]?key)';
const SECRET_NAME = new RegExp(SECRET_WORD, 'i');

const BARE_NAME = String.raw`[\w.:-]{0,80}${SECRET_WORD}[\w.:-]{0,80}`;
const NAME = `(?:${['', "'", '"', '`'].map((quote) => quote + BARE_NAME + quote).join('|')})`;
const GAP = String.raw`(?:\s|--[^\n]*\n|/\*[^*]*\*/)*`;

/** Each captures what leads up to a secret, and then the secret. */
const PLACES = [
  // SET takes the rest of the statement as the value.
  String.raw`(\bSET\s+${NAME}\s*=\s*)((?:'[^']*'|"[^"]*"|\x60[^\x60]*\x60|[^;]|;(?=\S))+)`,
  // The other spellings of an S3 key, mistaken ones included.
  String.raw`(fs\.s3a\.(?:access\.key|secret\.key|session\.token)['"\x60\s=]+)([^\s'"\x60;,)]+)`,
  // A password before the host of a URL, or among its parameters.
  String.raw`(://)([^/\s'"\x60:]*:[^\s'"\x60]*(?=@))`,
  String.raw`([?&;][\w-]{0,40}${SECRET_WORD}[\w-]{0,40}=)([^\s'"\x60&;]+)`,
];

/** An item in a list of options, whose string may still be open. */
const OPTION_PLACES = [
  String.raw`([(,]${GAP}${NAME}${GAP}(?:=>?${GAP})?r?')([^'\\]*(?:(?:\\.|'\s*')[^'\\]*)*)`,
  String.raw`([(,]${GAP}${NAME}${GAP}(?:=>?${GAP})?r?")([^"\\]*(?:(?:\\.|"\s*")[^"\\]*)*)`,
];

/** Text without a list of options needs no masking there, since `(token = 'x')` is then only a condition. */
const HAS_OPTIONS = new RegExp(String.raw`(?:options|with|properties)${GAP}\(|\bcopy\b|=>`, 'i');

/** What stands for the value of a secret setting or option. */
export const REDACTED = '*********(redacted)';

export const isSecretName = (name: string) => SECRET_NAME.test(name);

function masked(text: string, mask: (secret: string) => string): string {
  if (!SECRET_NAME.test(text) && !text.includes('://')) return text;
  return [...(HAS_OPTIONS.test(text) ? OPTION_PLACES : []), ...PLACES].reduce(
    (rest, place) => rest.replace(new RegExp(place, 'gis'), (_, lead, secret) => lead + mask(secret)),
    text,
  );
}

export const withoutSecrets = (text: string) => masked(text, () => '***');

/** Keeps every offset and line break, so that spans still hold. */
export const withSecretsBlanked = (text: string) => masked(text, (secret) => secret.replace(/[^\n]/g, '*'));
