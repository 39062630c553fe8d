// Secrets in the forms that logs hold them, for property tests. Each is `{ text, secret }`: the secret, and it in its place.
import fc from 'fast-check';

const LOWER = 'abcdefghijklmnopqrstuvwxyz';
const UPPER = LOWER.toUpperCase();
const DIGITS = '0123456789';
const BASE62 = LOWER + UPPER + DIGITS;

const drawn = (alphabet, length) =>
  fc.noBias(fc.string({ unit: fc.constantFrom(...alphabet), minLength: length, maxLength: length }));
const joined = (separator, ...parts) => fc.tuple(...parts).map((values) => values.join(separator));
const prefixed = (prefix, rest) => rest.map((value) => prefix + value);
const octet = fc.integer({ min: 128, max: 254 });

/** Nothing but its label gives these away. */
const password = fc.oneof(drawn(LOWER, 10), drawn(`${BASE62}!#$%^*@/:;&`, 14));
const LABELLED = [
  (value) => `password=${value}`,
  (value) => `DB_PASSWORD: ${value}`,
  (value) => `Server=db;User Id=app;Pwd=${value};`,
  (value) => `{"clientSecret":"${value}"}`,
  (value) => JSON.stringify({ body: JSON.stringify({ api_key: value }) }),
  (value) => `{'passphrase': 'two ${value} words'}`,
  (value) => `{ accessToken: '${value}' }`,
  (value) => `:secret => "${value}"`,
  (value) => `{"name":"STRIPE_KEY","value":"${value}"}`,
  (value) => `<Password>${value}</Password>`,
  (value) => `mysql --password ${value}`,
  (value) => `curl -s -u app:${value}`,
  (value) => `wrong password '${value}'`,
  (value) => `\u001b[36mtoken\u001b[0m=${value}`,
  (value) => `X-Api-Key: ${value}`,
  (value) => `Authorization: Token ${value}`,
  (value) => `Cookie: theme=dark; id=${value}`,
  (value) => `Bearer ${value}`,
  (value) => `postgres://app:${value}@db.internal:5432/shop`,
  (value) => `redis://:${value}@cache:6379`,
  (value) => `app:${value}@tcp(db:3306)/shop`,
  (value) => `https://api.example.com/v1/orders?page=2&k=${value}`,
  (value) => `GET /callback?code=${value}`,
  (value) => `-----BEGIN RSA PRIVATE KEY-----\n${value}\n-----END RSA PRIVATE KEY-----`,
];

/** These give themselves away. */
const shaped = fc.oneof(
  prefixed('AKIA', drawn(`${UPPER}234567`, 16)),
  drawn(`${BASE62}+/`, 40),
  drawn(`${BASE62}-_`, 43),
  drawn(BASE62, 24),
  drawn('0123456789abcdef', 32),
  drawn(LOWER + DIGITS, 32),
  prefixed('ghp_', drawn(BASE62, 36)),
  prefixed('sk_live_', drawn(BASE62, 24)),
  joined('.', prefixed('eyJ', drawn(BASE62, 17)), drawn(BASE62, 40), drawn(`${BASE62}-_`, 43)),
  fc.noBias(fc.uuid()),
  joined('@', joined('.', drawn(LOWER, 5), drawn(LOWER, 7)), fc.constantFrom('example.org', 'mail.example.co.uk')),
  joined('.', octet, octet, octet, octet),
  prefixed('2001:db8::', joined(':', drawn('0123456789abcdef', 4), drawn('0123456789abcdef', 4))),
  fc.constantFrom('', ' ', '-').chain((gap) => joined(gap, ...Array(4).fill(drawn(DIGITS, 4)))),
  joined('-', drawn(DIGITS, 3), drawn(DIGITS, 2), drawn(DIGITS, 4)),
  prefixed('+44 ', joined(' ', drawn(DIGITS, 4), drawn(DIGITS, 6))),
);

export const plantedSecret = fc.oneof(
  fc.tuple(fc.constantFrom(...LABELLED), password).map(([place, secret]) => ({ text: place(secret), secret })),
  fc
    .tuple(fc.constantFrom('_', '"_"', "'_'", '(_)', 'for=_,', '[_]'), shaped)
    .map(([place, secret]) => ({ text: place.replace('_', () => secret), secret })),
);

/** A part is a leak too: any eight characters in a row. */
export const leaks = (output, secret) =>
  Array.from({ length: secret.length - 7 }, (_, at) => secret.slice(at, at + 8)).some((part) => output.includes(part));
