import type { Located } from '../../diagnostics/place.js';
import { DIFFERENCES } from '../differences.js';
import type { SqlNode } from '../expressions.js';
import { LeftOut } from '../findings.js';
import {
  atom,
  type Build,
  call,
  differing,
  negated,
  operation,
  orElse,
  type Term,
  unlessZero,
  widened,
} from './terms.js';

const ZERO_TESTS = ['COMPARE_EQUAL', 'COMPARE_NOTEQUAL', 'COMPARE_GREATERTHAN'];

/** A derived metric's SQL as a formula. `inputs` are by their names in it, in lower case. */
export function derivedTerm(
  expr: Located,
  tree: SqlNode,
  inputs: ReadonlyMap<string, Build>,
  keepsNull: boolean,
): Term {
  function refuse(what: string): never {
    throw new LeftOut(`Its "expr" has ${what}, which a formula cannot say.`, expr.placeOf());
  }

  function convert(node: SqlNode, isStrict: boolean): Term {
    const constant = numberIn(node);
    if (constant !== undefined) return atom(constant);
    if (node.column_names) {
      const name = node.column_names.join('.');
      const input = inputs.get(name.toLowerCase());
      if (!input) throw new LeftOut(`Its "expr" reads "${name}", which is not one of its inputs.`, expr.placeOf());
      return input(isStrict);
    }
    if (node.class === 'CAST') return uncast(node, (child) => convert(child, isStrict));
    const [check, ...moreChecks] = node.case_checks ?? [];
    if (check && moreChecks.length === 0) return guarded([check.when_expr, check.then_expr, node.else_expr], isStrict);
    const name = nameOf(node);
    if (!name) return refuse(node.class === 'CONSTANT' ? 'a value that is not a number' : 'a condition or other SQL');
    return (
      convertCall(name, node.children ?? [], isStrict) ?? refuse(/\w/.test(name) ? `${name}()` : `the operator ${name}`)
    );
  }

  function convertCall(name: string, nodes: readonly SqlNode[], isStrict: boolean): Term | undefined {
    const [first, second, ...rest] = nodes;
    const of = (node: SqlNode): Term => convert(node, isStrict);
    if (!first) return undefined;
    if (name === 'if' || name === 'iff') return guarded(nodes, isStrict);
    if (name === 'coalesce' || name === 'nvl') {
      const fallback = convertCall(name, nodes.slice(1), isStrict);
      return fallback ? orElse((strict) => convert(first, strict), fallback) : of(first);
    }
    if (!second) {
      if (name === 'sqrt') return call('power', [of(first), atom(0.5)]);
      return name === '-'
        ? negated(of(first))
        : name === '+'
          ? of(first)
          : name === 'abs'
            ? call(name, [of(first)])
            : undefined;
    }
    if (name === 'least' || name === 'greatest')
      return differing(widened(call(name, nodes.map(of))), DIFFERENCES.extremes);
    if (rest.length > 0) return undefined;
    if (name === '/' || name === 'safe_divide') return operation(of(first), '/', divisor(second, isStrict));
    if (['+', '-', '*'].includes(name)) return operation(of(first), name, of(second));
    if (['^', '**', 'pow', 'power'].includes(name)) return widened(call('power', [of(first), of(second)]));
    const excluded = name === 'nullif' ? numberIn(second) : undefined;
    if (excluded === undefined) return undefined;
    return unlessZero(of(first), excluded === 0 ? of(first) : operation(of(first), '-', atom(excluded)));
  }

  /** Division by 0 is null here without being asked. */
  function divisor(node: SqlNode, isStrict: boolean): Term {
    if (node.class === 'CAST') return uncast(node, (child) => divisor(child, isStrict));
    const [value, excluded] = node.children ?? [];
    const inner = nameOf(node) === 'nullif' && value && excluded && numberIn(excluded) === 0 ? value : node;
    const plain = convert(inner, false);
    return isStrict && plain.gap === 'any' ? convert(inner, true) : plain;
  }

  function uncast({ cast_type, child }: SqlNode, inner: (child: SqlNode) => Term): Term {
    if (!child || !['DOUBLE', 'FLOAT', 'DECIMAL'].includes(cast_type?.id ?? ''))
      refuse('a cast to another kind of value');
    return differing(inner(child), cast_type?.id !== 'DOUBLE' && DIFFERENCES.cast);
  }

  /** The usual guard around a division: a test against 0, and a constant where it fails. */
  function guarded([test, ifTrue, ifFalse]: readonly (SqlNode | undefined)[], isStrict: boolean): Term {
    const [value, otherwise] = test?.type === 'COMPARE_EQUAL' ? [ifFalse, ifTrue] : [ifTrue, ifFalse];
    const fallback = otherwise && numberIn(otherwise);
    const isGuard = test?.right && ZERO_TESTS.includes(test.type) && numberIn(test.right) === 0;
    const tested = test?.left;
    if (!isGuard || !tested || !value || (fallback === undefined && otherwise?.value?.type.id !== 'NULL')) {
      return refuse('a condition other than a test against 0 with a constant for one outcome');
    }
    const build: Build = (strict) => {
      const [result, subject] = [convert(value, strict), convert(tested, strict)];
      if (test.type === 'COMPARE_GREATERTHAN') return unlessZero(result, call('greatest', [subject, atom(0)]));
      const divided = nameOf(value) === '/' && value.children?.[1]?.column_names?.join();
      return divided && divided === tested.column_names?.join() ? result : unlessZero(result, subject);
    };
    if (fallback === undefined) return build(isStrict || convert(tested, false).gap === 'any');
    // The constant also stands in where the value is null for another reason, and MetricFlow keeps that null.
    if (isStrict) refuse('a condition whose nulls matter to what reads it');
    const term = orElse((strict) => build(strict || convert(tested, false).gap === 'any'), atom(fallback));
    return differing(term, DIFFERENCES.guard(fallback));
  }

  const rounded = nameOf(tree) === 'round' && tree.children?.[0];
  return rounded ? differing(convert(rounded, keepsNull), DIFFERENCES.rounding) : convert(tree, keepsNull);
}

function nameOf({ type, function_name }: SqlNode): string | undefined {
  return type === 'OPERATOR_COALESCE' ? 'coalesce' : type === 'FUNCTION' ? function_name?.toLowerCase() : undefined;
}

/** The parser gives a decimal as a whole number and a scale. */
function numberIn({ value }: SqlNode): number | undefined {
  return typeof value?.value === 'number' ? value.value / 10 ** (value.type.type_info?.scale ?? 0) : undefined;
}
