import { type ASTVisitor, GraphQLError, Kind, type SelectionSetNode, type ValidationContext } from 'graphql';
import type { Plugin } from 'graphql-yoga';

const MOST_FIELDS = 5000;

/** Fragments that each use the next one twice make a short query into an enormous one, which would be compiled whole. */
function limitFields(context: ValidationContext): ASTVisitor {
  const counts = new Map<SelectionSetNode, number>();
  function count(set: SelectionSetNode | undefined): number {
    if (!set) return 0;
    if (!counts.has(set)) {
      // A cycle of fragments ends here, and is reported by a standard rule.
      counts.set(set, 0);
      const inner = set.selections.map((it) =>
        it.kind === Kind.FRAGMENT_SPREAD ? context.getFragment(it.name.value) : it,
      );
      counts.set(
        set,
        inner.reduce((sum, it) => sum + 1 + count(it?.selectionSet), 0),
      );
    }
    return counts.get(set) ?? 0;
  }
  return {
    OperationDefinition(operation) {
      if (count(operation.selectionSet) <= MOST_FIELDS) return;
      const message = `With its fragments written out, the query is over the limit of ${MOST_FIELDS} fields.`;
      context.reportError(new GraphQLError(message, { nodes: operation, extensions: { code: 'TOO_LARGE' } }));
    },
  };
}

export function useFieldLimit(): Plugin {
  return { onValidate: ({ addValidationRule }) => addValidationRule(limitFields) };
}
