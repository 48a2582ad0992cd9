import { Context } from '../../dbt/context.js';
import { momentFrom } from '../../dbt/dates.js';
import type { Environment } from '../../dbt/host.js';
import { reported } from '../../dbt/reported.js';
import type { Located } from '../../diagnostics/place.js';
import type { Problems } from '../../diagnostics/problems.js';
import { print } from '../../jinja/print.js';
import { Dict, type Value } from '../../jinja/values.js';
import type { YamlValue } from '../yaml-value.js';

/** A YAML value as templates see it. `onText` gives the value of each string. Throws a TemplateError. */
export function dataOf(yaml: YamlValue, onText: (text: Located) => Value = ({ text }) => text): Value {
  if (yaml.isList) return yaml.list().map((item) => dataOf(item, onText));
  if (yaml.isMap)
    return new Dict(
      yaml.entries().map(({ key, keyValue, value }) => [typed(keyValue, key) ?? key.text, dataOf(value, onText)]),
    );
  const text = yaml.text();
  return text ? (typed(yaml, text) ?? onText(text)) : null;
}

/** dbt reads YAML 1.1, in which `no` is false and `010` is 8. */
function typed(yaml: YamlValue, { text }: Located): Value | undefined {
  if (!yaml.isPlain) return undefined;
  if (/^(true|True|TRUE|yes|Yes|YES|on|On|ON)$/.test(text)) return true;
  if (/^(false|False|FALSE|no|No|NO|off|Off|OFF)$/.test(text)) return false;
  const digits = text.replaceAll('_', '');
  if (/^[-+]?(0|[1-9][\d_]*)$/.test(text)) return BigInt(digits);
  if (/^0[0-7]+$/.test(text)) return BigInt(`0o${text}`);
  if (/^([-+]?\d[\d_]*\.[\d_]*|\.\d[\d_]*)([eE][-+]\d+)?$/.test(text)) return Number(digits);
  return /^[\d-]{10}($|.\d\d:\d\d:)/.test(text) ? momentFrom(text) : undefined;
}

/** Renders the Jinja in values of dbt's YAML files. A mistake is reported, and gives undefined. */
export class YamlRenderer {
  readonly #environment: Environment;
  readonly #problems: Problems;

  constructor(environment: Environment, problems: Problems) {
    this.#environment = environment;
    this.#problems = problems;
  }

  data(yaml: YamlValue): Value | undefined {
    return reported(this.#problems, yaml.place, () =>
      dataOf(yaml, (text) => new Context(this.#environment).evaluate(text)),
    );
  }

  render(written: Located): string | undefined {
    return reported(this.#problems, written.placeOf(), () => print(new Context(this.#environment).evaluate(written)));
  }

  text(yaml: YamlValue): Located | undefined {
    const written = yaml.text();
    const text = written && this.render(written);
    if (!written || text === undefined) return undefined;
    return text === written.text ? written : { text, placeOf: () => written.placeOf() };
  }

  /** One value, or a list of them. */
  texts(yaml: YamlValue): Located[] {
    return yaml.oneOrMore().flatMap((item) => this.text(item) ?? []);
  }
}
