import { type Node, search } from 'jmespath';
import { isObject, stringifyExactly, typeOf } from '../decode/json.ts';
import { equal, numberIn, order } from './compare.ts';
import { childrenOf } from './syntax.ts';

/** Is told what an expression meets in a message. While there is one, both sides of `&&` and `||` are tried. */
export interface Witness {
  lookedUp(field: Node, within: unknown, found: boolean): void;
  compared(comparison: Node, left: unknown, right: unknown): void;
  called(call: Node, accepted: boolean): void;
}

/** A function was given a value of the wrong type. */
export class WrongType extends Error {}

const ORDERINGS: Record<string, (sign: number) => boolean> = {
  LT: (sign) => sign < 0,
  LTE: (sign) => sign <= 0,
  GT: (sign) => sign > 0,
  GTE: (sign) => sign >= 0,
};

export const isOrdering = ({ type, name = '' }: Node): boolean => type === 'Comparator' && name in ORDERINGS;

export const isTruthy = (value: unknown): boolean =>
  typeof value === 'object' ? Object.keys(value ?? {}).length > 0 : value !== '' && value !== false;

/**
 * The value of a JMESPath tree. The library's own interpreter rounds long integers, orders null before 5, and cannot
 * tell a missing field from a null one. It is still used for slices and for most functions.
 */
export function evaluate(node: Node, value: unknown, witness?: Witness): unknown {
  const children = childrenOf(node);
  const child = (at: number, within = value) => evaluate(children[at] as Node, within, witness);
  const project = (items: unknown) =>
    Array.isArray(items) ? items.map((item) => child(1, item)).filter((item) => item !== null) : null;

  switch (node.type) {
    case 'Literal':
      return node.value;
    case 'Field': {
      const { name = '' } = node;
      const found = isObject(value) && Object.hasOwn(value, name);
      witness?.lookedUp(node, value, found);
      return found ? value[name] : null;
    }
    case 'Subexpression':
    case 'IndexExpression':
    case 'Pipe':
      return child(1, child(0));
    case 'Index': {
      const item = Array.isArray(value) ? value.at(Number(node.value)) : undefined;
      witness?.lookedUp(node, value, item !== undefined);
      return item ?? null;
    }
    case 'Slice':
      return search(value, `[${node.children?.join(':')}]`);
    case 'Flatten': {
      const items = child(0);
      return Array.isArray(items) ? items.flat() : null;
    }
    case 'Projection':
      return project(child(0));
    case 'ValueProjection': {
      const object = child(0);
      return isObject(object) ? project(Object.values(object)) : null;
    }
    case 'FilterProjection': {
      const items = child(0);
      return Array.isArray(items) ? project(items.filter((item) => isTruthy(child(2, item)))) : null;
    }
    case 'MultiSelectList':
      return value === null ? null : children.map((_, at) => child(at));
    case 'MultiSelectHash':
      return value === null ? null : Object.fromEntries(children.map(({ name }, at) => [name, child(at)]));
    case 'KeyValuePair':
      return child(0);
    case 'NotExpression':
      return !isTruthy(child(0));
    case 'AndExpression':
    case 'OrExpression': {
      const left = child(0);
      if (isTruthy(left) === (node.type === 'AndExpression')) return child(1);
      if (witness) child(1);
      return left;
    }
    case 'Comparator': {
      const [left, right] = [child(0), child(1)];
      witness?.compared(node, left, right);
      if (!isOrdering(node)) return equal(left, right) === (node.name === 'EQ');
      const sign = order(left, right);
      return sign !== undefined && ORDERINGS[node.name ?? '']?.(sign);
    }
    case 'ExpressionReference':
      return (item: unknown) => child(0, item);
    case 'Function': {
      const args = children.map((_, at) => child(at));
      try {
        const result = call(node, args, witness);
        witness?.called(node, true);
        return result;
      } catch (cause) {
        if (!witness) throw new WrongType(node.name, { cause });
        witness.called(node, false);
        return null;
      }
    }
    default:
      return value;
  }
}

function call(node: Node, args: unknown[], witness: Witness | undefined): unknown {
  const { name } = node;
  const [first, second] = args;
  if (name === 'type') return typeOf(first);
  if (name === 'to_string') return typeof first === 'string' ? first : stringifyExactly(first);
  if (name === 'to_number' && typeof first === 'bigint') return first;
  if (name === 'to_number' && typeof first === 'string' && numberIn(first) !== undefined) return numberIn(first);
  if (name === 'contains' && Array.isArray(first)) {
    for (const item of witness ? first : []) witness?.compared(node, item, second);
    return first.some((item) => equal(item, second));
  }
  if (name === 'map' && typeof first === 'function' && Array.isArray(second)) return second.map((item) => first(item));
  if (name?.endsWith('_by') && typeof second === 'function' && Array.isArray(first)) {
    const keyed = first.map((item) => ({ item, key: second(item) }));
    return search(keyed, `${name}(@, &key)${name === 'sort_by' ? '[*]' : ''}.item`);
  }
  return search(args, `${name}(${args.map((_, at) => `[${at}]`).join(', ')})`);
}
