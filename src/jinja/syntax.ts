import type { Place } from '../diagnostics/place.js';

/** `at` is an index into the template's text. */
type Placed<Node> = Node & { readonly at: number };

export interface Argument {
  /** A keyword, or `*` or `**` for an argument that is spread. */
  readonly name: string | undefined;
  readonly value: Expression;
}

export interface Applied {
  readonly name: string;
  readonly args: readonly Argument[];
  readonly at: number;
}

export type Expression = Placed<
  | { readonly kind: 'literal'; readonly value: string | bigint | number | boolean | null }
  | { readonly kind: 'name'; readonly name: string }
  | { readonly kind: 'list' | 'tuple'; readonly items: readonly Expression[] }
  | { readonly kind: 'dict'; readonly entries: readonly (readonly [Expression, Expression])[] }
  | { readonly kind: 'attribute'; readonly of: Expression; readonly name: string }
  | { readonly kind: 'item'; readonly of: Expression; readonly key: Expression }
  | { readonly kind: 'slice'; readonly of: Expression; readonly bounds: readonly (Expression | undefined)[] }
  | { readonly kind: 'call'; readonly of: Expression; readonly args: readonly Argument[] }
  | ({ readonly kind: 'filter' | 'test'; readonly of: Expression } & Applied)
  | { readonly kind: 'unary'; readonly operator: string; readonly of: Expression }
  | { readonly kind: 'binary'; readonly operator: string; readonly left: Expression; readonly right: Expression }
  | { readonly kind: 'compare'; readonly first: Expression; readonly rest: readonly (readonly [string, Expression])[] }
  | { readonly kind: 'choice'; readonly test: Expression; readonly yes: Expression; readonly no?: Expression }
>;

export type Body = readonly Statement[];

export interface MacroSyntax {
  readonly at: number;
  readonly name: string;
  readonly parameters: readonly { readonly name: string; readonly fallback: Expression | undefined }[];
  readonly body: Body;
  /** Which of `varargs`, `kwargs` and `caller` the body reads. Only then does it take such arguments. */
  readonly reads: ReadonlySet<string>;
}

export type Statement = Placed<
  | { readonly kind: 'text'; readonly text: string }
  | { readonly kind: 'output' | 'do'; readonly value: Expression }
  | { readonly kind: 'if'; readonly test: Expression; readonly body: Body; readonly otherwise: Body }
  | {
      readonly kind: 'for';
      readonly target: Expression;
      readonly items: Expression;
      readonly test: Expression | undefined;
      readonly body: Body;
      readonly otherwise: Body;
    }
  | { readonly kind: 'break' | 'continue' }
  | { readonly kind: 'set'; readonly target: Expression; readonly value: Expression }
  | {
      readonly kind: 'capture';
      readonly target?: Expression;
      readonly filters: readonly Applied[];
      readonly body: Body;
    }
  | { readonly kind: 'with'; readonly values: readonly (readonly [Expression, Expression])[]; readonly body: Body }
  | { readonly kind: 'macro'; readonly macro: MacroSyntax }
  | { readonly kind: 'call'; readonly call: Expression & { kind: 'call' }; readonly caller: MacroSyntax }
  | { readonly kind: 'snapshot' | 'materialization'; readonly name: string; readonly body: Body }
>;

export interface Template {
  readonly body: Body;
  placeOf(index: number): Place;
  /** True of Metricube's own macros, whose mistakes are reported where the user called them. */
  readonly isBuiltIn?: boolean;
}
