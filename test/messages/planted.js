// Secrets and personal data in the places where messages hold them.
import fc from 'fast-check';
import { plantedSecret } from '../support/secrets.js';
import { base64, gzip, SHAPES } from './shapes.js';

const SURNAMES = ['Lindqvist', 'Okonkwo-Bassey', 'Fernandes', 'Takahashi', 'Müllerová', 'Abernathy'];
const WORDS = ['correcthorse', 'swordfish', 'letmeinplease', 'buttercup'];

/** These read like any word, so only their place can keep them from being shown. */
const wordLike = fc.constantFrom(...SURNAMES, ...WORDS);
const shaped = plantedSecret.filter(({ text, secret }) => text === secret).map(({ secret }) => secret);
const anyKey = fc.constantFrom(
  ...['value', 'passphrase', 'x', 'nachname', 'name', 'code', 'state', 'note', 'to', 'title', 'label', 'ref', 'key'],
  ...['bloodType', 'maritalStatus', 'promoCode', 'displayName', 'user_action', 'typed', 'sku', 'id', 'source'],
);
const kindKey = fc.constantFrom('type', 'status', 'errorCode', 'reason', 'task', 'eventName', 'error');
const holder = fc.constantFrom('data', 'meta', 'grants', 'seen', 'detail', 'headers', 'owners');

/** `content(n)` is the application's part of the nth message, and the rest are other parts of it. */
const place = (arbitraries, make) =>
  fc.tuple(...arbitraries).map(([secret, ...rest]) => ({ secrets: [secret].flat(), ...make(secret, ...rest) }));
const anything = fc.oneof(wordLike, shaped);
const several = (arbitrary) => fc.uniqueArray(arbitrary, { minLength: 2, maxLength: 4 });

const planting = fc.oneof(
  place([anything, anyKey], (secret, key) => ({ content: () => ({ [key]: secret }) })),
  place([several(anything), anyKey], (all, key) => ({
    content: (n) => ({ [key]: all[n % all.length], flag: n % all.length ? 1 : null }),
  })),
  place([anything], (value) => ({ content: () => ({ headers: [{ name: 'X-Api-Key', value }] }) })),
  place([anything], (secret) => ({ content: () => ({ args: [secret, [secret]] }) })),
  place([anything, anyKey, fc.constantFrom(base64, gzip, JSON.stringify)], (secret, key, encode) => ({
    content: () => ({ inner: encode({ [key]: secret }) }),
  })),
  place([shaped, kindKey], (secret, key) => ({ content: () => ({ [key]: secret }) })),
  place([wordLike, kindKey], (secret, key) => ({
    content: () => ({ [key]: `Ask ${secret} first`, patient: { [key]: secret } }),
  })),
  place([shaped, holder], (secret, key) => ({
    content: () => ({ [secret]: null, [key]: { id: 1, [secret]: { type: 'a', b: null } } }),
  })),
  place([several(anything), holder], (all, key) => ({
    content: (n) => ({ [key]: { [all[n % all.length]]: n % 3 ? { ok: null } : null } }),
  })),
  place([several(anything)], (all) => ({ whole: (n) => ({ [all[n % all.length]]: { ok: null } }) })),
  place([fc.constantFrom(...SURNAMES), holder], (name, key) => ({ content: () => ({ [key]: { [name]: null } }) })),
  place([wordLike, fc.constantFrom('tokens', 'quotas', 'byOwner', 'apiKeys', 'users')], (secret, key) => ({
    content: () => ({ [key]: { [secret]: null } }),
  })),
  place([anything, anyKey], (value, key) => ({ attributes: { [key]: { type: 'String', value } } })),
  place([anything], (group) => ({ group })),
  place([wordLike], (who) => ({ content: () => ({ who }), why: `No account for ${who}` })),
  plantedSecret.map(({ text, secret }) => ({ secrets: [secret], why: `Call failed: ${text}` })),
);

/** `{ messages, secrets }`: a sample of one shape, all with `sku: null` unless that is where the secret is. */
export const plantedSample = fc
  .tuple(planting, fc.constantFrom(...Object.values(SHAPES)), fc.constantFrom(6, 24))
  .map(([{ secrets, content, whole, why, attributes, group }, { make }, length]) => ({
    secrets,
    messages: Array.from({ length }, (_, n) => {
      const made = make(whole?.(n) ?? { n, sku: null, ...content?.(n) }, why);
      return { ...made, group, attributes: { ...made.attributes, ...attributes } };
    }),
  }));
