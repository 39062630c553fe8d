/** Where an object starts, as JSON, Python, Go, pydantic or a `toString` prints it. */
const OBJECT = /(?:\{|\binput_value=|\b[A-Z]\w*[([](?=\w+=)).*/;
const STRING = String.raw`"(?:\\.|[^"\\])*"?|'[^']*'?|\\".*?(?:\\"|$)`;
const LIST = String.raw`\[ ?\\*["'][^\]]*\]?`;
const BARE = String.raw`(?<==|\w:)[A-Za-z](?:(?! \w+[:=])[^,)}\]])*`;
const FIELD = new RegExp(String.raw`(\w+)(\\*["']?(?:: ?|=))(${STRING}|${LIST}|${BARE})`, 'g');
const ABOUT_THE_ERROR = /^(?:error\w*|message|msg|reason|code|detail|type|status|expected|path|host|input_type|arn)$/i;

/** The values that PostgreSQL, MySQL, SQLAlchemy and `JSON.parse` put in their errors. */
const VALUES =
  /(?<=Key \([^)]{1,100}\)=\().*?(?=\) (?:already|is|conflicts)|$)|(?<=Failing row contains |\[parameters: ).*|(?<=Duplicate entry ').*?(?=' for key|$)|(?<=\.\.\."|Unexpected token '.', "(?=.*"\.\.\.)).*(?="(?:\.\.\.)? is not valid JSON)/g;

/** Handlers, validators and databases quote the message that failed, which a snapshot must not hold. */
export function withoutData(text: string): string {
  return text
    .replace(VALUES, '…')
    .replace(OBJECT, (data) =>
      data.replace(FIELD, (field, name: string, is: string, value: string) =>
        ABOUT_THE_ERROR.test(name) && !value.includes('{') ? field : `${name}${is}…`,
      ),
    );
}
