import { isObject, type View } from '../view.ts';
import { FEWEST_SHARING_A_VALUE, isFieldName, isWordLike, looksSensitive } from './privacy.ts';

const MOST = { fields: 300, valuesOfAField: 500, depth: 6 };
/** What AWS's envelopes carry whatever is in them. */
const BOILERPLATE =
  /^(version|region|awsRegion|eventVersion|eventSource|s3SchemaVersion|configurationId|Service|Event)$/;

/** Something that is true of some messages, and the JMESPath that selects exactly those. */
export interface Fact {
  /** `odd`: not what a consumer expects at all. `context`: where, when or how the message came. */
  kind: 'odd' | 'null' | 'missing' | 'type' | 'value' | 'context';
  /** The path from the message, such as `body.items[].sku`. */
  field: string;
  /** To follow a count: "have `sku: null`". A context is a phrase: "in group BLR-1". */
  text: string;
  where: string;
  /** The places of its messages in the sample, rising. */
  members: number[];
}

interface Field {
  path: string;
  parent: Field | undefined;
  key: string;
  /** Its JMESPath, from the message or from the element of the array that it is in. */
  at: string;
  /** Turns a test of `at` into a test of the message. */
  lift(test: string): string;
  sensitive: boolean;
  children: Map<string, Field>;
  types: Map<string, number[]>;
  values: Map<string | number | boolean, number[]>;
}

/** Backticks, unlike JMESPath's single quotes, stay readable inside a shell's quotes. */
const literal = (value: unknown) => `\`${JSON.stringify(value)}\``;
const identifier = (key: string) => (/^[A-Za-z_]\w*$/.test(key) ? key : JSON.stringify(key));
const typeOf = (value: unknown) => (value === null ? 'null' : Array.isArray(value) ? 'array' : typeof value);
const ELEMENT = '[]';

const newField = (path: string, rest?: Partial<Field>): Field => ({
  path,
  parent: undefined,
  key: path,
  at: path,
  lift: (test) => test,
  sensitive: false,
  children: new Map(),
  types: new Map(),
  values: new Map(),
  ...rest,
});

function note<Key>(lists: Map<Key, number[]>, key: Key, member: number): void {
  const members = lists.get(key);
  if (!members) {
    // Once full it takes no new key, so every list that it has is complete.
    if (lists.size < MOST.valuesOfAField) lists.set(key, [member]);
  } else if (members.at(-1) !== member) members.push(member);
}

const ENVELOPES = {
  sns: 'from SNS',
  eventbridge: 'from EventBridge',
  s3: 'S3 notifications',
  'lambda-failure': 'records of failed Lambda invocations',
};

/** Gathers facts from messages one at a time, and keeps no body. */
export class FactFinder {
  size = 0;
  #fields = [newField('body'), newField('attributes')] as [Field, Field, ...Field[]];
  #context = { source: new Map(), group: new Map(), envelope: new Map(), sentAt: new Map() };

  add(view: View): void {
    this.#walk(this.#fields[0], view.body, view.envelope !== null && view.envelope !== 'sns', 0);
    this.#walk(this.#fields[1], view.attributes, false, 0);
    const { source, group, envelope, sentAt } = view;
    const context = { source, envelope, group: group && isWordLike(group) && group, sentAt: sentAt?.slice(0, 13) };
    for (const [name, value] of Object.entries(context)) {
      if (value) note(this.#context[name as keyof typeof context], value, this.size);
    }
    this.size += 1;
  }

  /** `whole`: these are all the messages that there are, so a test need not allow for others. */
  facts(whole: boolean): Fact[] {
    const everyone = whole ? this.size : Infinity;
    return [...this.#contextFacts(), ...this.#fields.flatMap((field) => fieldFacts(field, everyone))];
  }

  #walk(field: Field, value: unknown, enveloped: boolean, depth: number): void {
    note(field.types, typeOf(value), this.size);
    if (typeof value !== 'object') {
      const text = String(value);
      // EventBridge's names for events have spaces in them.
      const showable = isWordLike(field.key === 'detail-type' ? text.replaceAll(' ', '') : text);
      if (showable && !field.sensitive) note(field.values, value as string | number | boolean, this.size);
    }
    if (depth === MOST.depth) return;
    const entries = isObject(value)
      ? Object.entries(value).filter(([key]) => isFieldName(key) && !(enveloped && BOILERPLATE.test(key)))
      : Array.isArray(value)
        ? value.map((element) => [ELEMENT, element] as const)
        : [];
    for (const [key, inner] of entries) {
      const child = field.children.get(key) ?? this.#addChild(field, key);
      if (child) this.#walk(child, inner, enveloped && !/^(detail|requestPayload)$/.test(key), depth + 1);
    }
  }

  #addChild(parent: Field, key: string): Field | undefined {
    if (this.#fields.length === MOST.fields) return undefined;
    const common = { parent, key, sensitive: parent.sensitive || looksSensitive(key) };
    const child =
      key === ELEMENT
        ? newField(parent.path + ELEMENT, {
            ...common,
            at: '@',
            lift: (test) => parent.lift(`length(${parent.at}[?${test}].to_string(@) || \`[]\`) > \`0\``),
          })
        : newField(`${parent.path}.${key}`, {
            ...common,
            at: parent.at === '@' ? identifier(key) : `${parent.at}.${identifier(key)}`,
            lift: parent.lift,
          });
    parent.children.set(key, child);
    this.#fields.push(child);
    return child;
  }

  #contextFacts(): Fact[] {
    const each = (field: keyof View & ('source' | 'group' | 'envelope' | 'sentAt'), text: (value: string) => string) =>
      [...(this.#context[field] as Map<string, number[]>)].map(([value, members]): Fact => {
        const where = field === 'sentAt' ? `starts_with(sentAt, ${literal(value)})` : `${field} == ${literal(value)}`;
        return value === 's3-test-event' && field === 'envelope'
          ? { kind: 'odd', field, text: "are S3's test event, sent when a notification is set up", where, members }
          : { kind: 'context', field, text: text(value), where, members };
      });
    return [
      ...each('envelope', (name) => ENVELOPES[name as keyof typeof ENVELOPES]),
      ...each('group', (group) => `in group ${group}`).filter(sharedWidely),
      ...each('source', (source) => `from ${source}`),
      ...each('sentAt', (hour) => `sent in the hour from ${hour.replace('T', ' ')}:00 UTC`),
    ];
  }
}

const sharedWidely = ({ members }: Fact) => members.length >= FEWEST_SHARING_A_VALUE;

function fieldFacts({ path, parent, key, at, lift, types, values }: Field, everyone: number): Fact[] {
  const name = path.replace(/^body\./, '');
  const fact = (kind: Fact['kind'], text: string, test: string, members: number[]): Fact => ({
    kind,
    field: path,
    text,
    where: lift(test),
    members,
  });
  const inArray = path.includes(ELEMENT);
  const present = new Set([...types.values()].flat());
  const inObject = `type(${parent?.at}) == ${literal('object')}`;
  const hasKey = `contains(keys(${parent?.at}), ${literal(key)})`;

  const typeFacts = [...types].flatMap(([type, members]) => {
    const isType = `type(${at}) == ${literal(type)}`;
    if (!parent) {
      if (path !== 'body') return [];
      const text = type === 'string' ? 'are plain text, not a JSON object' : `are a JSON ${type}`;
      return [fact(type === 'object' || type === 'array' ? 'type' : 'odd', text, isType, members)];
    }
    if (type !== 'null') {
      const text =
        types.size > 1 ? `have \`${name}\` as ${/^[ao]/.test(type) ? 'an' : 'a'} ${type}` : `have \`${name}\``;
      return [fact('type', text, isType, members)];
    }
    // To JMESPath a missing field is null too.
    const neverMissing = key === ELEMENT || (!inArray && present.size === everyone);
    const test = neverMissing ? `${at} == \`null\`` : `${inObject} && ${hasKey} && ${at} == \`null\``;
    return [fact('null', `have \`${name}: null\``, test, members)];
  });
  const lacking = inArray ? [] : (parent?.types.get('object') ?? []).filter((member) => !present.has(member));
  return [
    ...typeFacts,
    ...(lacking.length > 0 ? [fact('missing', `have no \`${name}\``, `${inObject} && !${hasKey}`, lacking)] : []),
    ...[...values]
      .map(([value, members]) =>
        fact('value', `have \`${name}: ${JSON.stringify(value)}\``, `${at} == ${literal(value)}`, members),
      )
      .filter(sharedWidely),
  ];
}
