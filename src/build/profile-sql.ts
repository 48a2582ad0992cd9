import type { Place } from '../diagnostics/place.js';
import { print } from '../jinja/print.js';
import { Dict, type Value } from '../jinja/values.js';
import type { Profile } from '../project/dbt/profile.js';
import { identifier, type Sql, sql } from '../sql/sql.js';

interface SetUpStatement {
  readonly place: Place;
  readonly statement: Sql;
}

/** A profile's settings and secrets. */
export function setUpStatements({ settings, secrets }: Profile): SetUpStatement[] {
  const set = settings.filter(({ name }) => name.text.toLowerCase() !== 'timezone');
  return [
    ...set.map(({ name, value }) => ({
      place: name.placeOf(),
      statement: sql`set global ${identifier(name.text)} = ${value.text}`,
    })),
    ...secrets.map(({ place, values }, index) => {
      // A secret lasts only as long as the build, whatever the profile says.
      const given = values.entries().filter(([key, value]) => value !== null && key !== 'name' && key !== 'persistent');
      const name = identifier(print(values.get('name') ?? `secret_${index + 1}`));
      return {
        place,
        statement: sql`create or replace temporary secret ${name} (${given.map(([key, value]) => option(print(key), value))})`,
      };
    }),
  ];
}

export function option(key: string, value: Value): Sql {
  const literal = (it: Value): Sql => {
    if (it instanceof Dict)
      return sql`map {${it.entries().map(([name, item]) => sql`${print(name)}: ${literal(item)}`)}}`;
    return Array.isArray(it) ? sql`[${it.map(literal)}]` : sql`${typeof it === 'boolean' ? it : print(it)}`;
  };
  return sql`${identifier(key.toLowerCase())} ${literal(value)}`;
}
