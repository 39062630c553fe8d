/** A value that fewer messages share could point to one person. */
export const FEWEST_SHARING_A_VALUE = 5;
/** More digits than a status code or a quantity has may be a phone, card or account number. */
const MOST_DIGITS = 6;

const SENSITIVE_PART =
  /passw|secret|token|credential|cookie|session|signature|bearer|apikey|mail|phone|mobile|addr|birth|postal|postcode|customer|patient|user|person|account|recipient|contact|health|diagnos|gender|religio|ethnic|salary|licen[cs]e|name$/;
const SENSITIVE_WORD =
  /^(key|keys|pass|pwd|pin|otp|jwt|auth\w*|private|hash|salt|sig|cvv|cvc|card|pan|iban|ssn|sin|nino|tax|dob|age|sex|ip|tel|zip|city|street|lat|lon|lng|latitude|longitude|location|login|owner|member|employee)$/;
/** Names of things, not of people. */
const NAME_OF_A_THING = /^(event|error|function|queue|topic|type|class|task|job|handler|service|method|table)name$/;

export function looksSensitive(key: string): boolean {
  const words = key
    .replace(/([a-z])([A-Z])/g, '$1 $2')
    .toLowerCase()
    .split(/[^a-z]+/);
  const joined = words.join('');
  return !NAME_OF_A_THING.test(joined) && (SENSITIVE_PART.test(joined) || words.some((w) => SENSITIVE_WORD.test(w)));
}

const hasFewDigits = (text: string) => text.replace(/\D/g, '').length <= MOST_DIGITS;

export const isWordLike = (text: string): boolean => /^[\p{L}\p{M}\p{N}_.:-]{0,32}$/u.test(text) && hasFewDigits(text);

/** The keys of a map, such as addresses or ids, are data and not the names of fields. */
export const isFieldName = (key: string): boolean =>
  /^[@$]?[\p{L}\p{M}\p{N}_.:-]{1,48}$/u.test(key) && hasFewDigits(key);
