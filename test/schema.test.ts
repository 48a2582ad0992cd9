import { isEnumType, isIntrospectionType, isSpecifiedScalarType } from 'graphql';
import { expect, test } from 'vitest';
import { schema, schemaFile } from '../src/server/graphql/schema.js';

test('schema.graphql is the served schema (to update it: npm run schema)', async () => {
  await expect(schemaFile()).toMatchFileSnapshot('../schema.graphql');
});

test('every type, field, argument and enum value has a description', () => {
  const types = Object.values(schema.getTypeMap()).filter(
    (it) => !isIntrospectionType(it) && !isSpecifiedScalarType(it),
  );
  const fields = types.flatMap((it) => (isEnumType(it) ? it.getValues() : Object.values(it.getFields?.() ?? {})));
  const all = [...types, ...fields, ...fields.flatMap((it) => it.args ?? [])];
  expect(all.length).toBeGreaterThan(80);
  expect(all.filter((it) => !it.description).map((it) => it.name)).toEqual([]);
});
