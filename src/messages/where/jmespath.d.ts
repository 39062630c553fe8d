import 'jmespath';

/** The parts of the library that its published types leave out. */
declare module 'jmespath' {
  export interface Token {
    type: string;
    start: number;
    value: unknown;
  }

  export interface Node {
    type: string;
    name?: string;
    value?: unknown;
    children?: (Node | number | null | undefined)[];
  }

  export function tokenize(expression: string): Token[];
  export function compile(expression: string): Node;
}
