import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { datetimeModule } from '../src/dbt/dates.js';
import { fromJson } from '../src/dbt/from-json.js';
import { positionOf } from '../src/diagnostics/place.js';
import { parseTemplate } from '../src/jinja/parse-template.js';
import { render } from '../src/jinja/render.js';
import { Run, Scope } from '../src/jinja/scope.js';
import { TemplateError } from '../src/jinja/template-error.js';
import { thing } from '../src/jinja/values.js';

/** Pairs of a template and what Jinja2 3.1.6 renders, sandboxed, with `do`, `loopcontrols` and these globals. */
const CASES = JSON.parse(readFileSync(new URL('jinja-cases.json', import.meta.url), 'utf8'));
const GLOBALS = new Map(
  Object.entries({
    schema: 'main',
    fromjson: ({ args }) => fromJson(args[0], null),
    modules: thing('modules', { datetime: datetimeModule(0, 'UTC') }),
  }),
);

function rendered(text, run = new Run()) {
  const template = parseTemplate({ text, placeOf: (offset = 0) => ({ file: { path: 'a.sql', text }, offset }) });
  return render(new Scope(run, template, { lookUp: (name) => GLOBALS.get(name), hintFor: () => undefined })).text;
}

/** The text, or the position and the message of the TemplateError. Any other error fails the test. */
function outcome(text, run?) {
  try {
    return rendered(text, run);
  } catch (error) {
    if (!(error instanceof TemplateError)) throw error;
    const { line, column } = positionOf(error.place);
    return `${line}:${column} ${error.message}`;
  }
}

describe.each(Object.keys(CASES))('as in Jinja2: %s', (topic) => {
  test.each(CASES[topic])('%j', (template, expected) => expect(rendered(template)).toBe(expected));
});

describe('a failure has a name and a position', () => {
  test.each([
    ['a\n {{ 1', '2:2 This "{{" is never closed.'],
    ["{{ 'a }}", '1:4 This string is never closed.'],
    ['\n{% if 1 %}', '2:1 This "if" has no "endif".'],
    ['{{ 007 }}', '1:6 Expected the end of the tag'],
    ['{{ dict(a=1, 2) }}', '1:14 Expected a named argument'],
    ['{{ x.y }}', '1:4 "x" is undefined.'],
    ['{{ 1 // 0 }}', '1:6 Division by zero.'],
    ["{{ 'a' + 1 }}", '1:8 "+" cannot be used on a string and a whole number.'],
    ['{{ [1] | select | length }}', '1:19 A generator has no length'],
    ['a{% break %}', '1:2 "break" that is not directly inside a loop'],
    ['{% set d = {1: 1} %}\n{% for k in d %}{% do d.pop(k) %}{% endfor %}', '2:1 A dict changed size'],
    ['{% macro m(a) %}{% endmacro %}\n{{ m(b=1) }}', '2:4 "m" takes no argument "b".'],
    ['{{ modules.datetime.date(2023, 2, 29) }}', '1:4 There is no 2023-02-29'],
    ['{{ modules.datetime.date(9999, 12, 31) + modules.datetime.timedelta(1) }}', '1:40 The date is outside'],
  ])('where Jinja2 fails too: %j', (template, expected) => expect(outcome(template)).toContain(expected));

  test.each([
    ["{% include 'a' %}", '1:1 The Jinja tag "include" is not supported.'],
    ['{% for x in [] recursive %}{% endfor %}', '1:1 A recursive "for" is not supported.'],
    ["{{ 'a' | wordwrap }}", '1:10 The Jinja filter "wordwrap" is not supported.'],
    ["{{ 'a' is escaped }}", '1:11 The Jinja test "escaped" is not supported.'],
    ["{{ 'a'.center is defined }}", '1:5 "center" of a string is not supported.'],
    ['{{ cycler }}', `1:4 Jinja's "cycler" is not supported.`],
    ["{{ '\\N{DIGIT ONE}' }}", '1:4 This "\\N" in a string is not supported.'],
    ["{{ '%x' % 1 }}", '1:9 The format "%x" is not supported.'],
    ['{{ range(3) }}', '1:1 A range cannot be printed here.'],
    ['{{ {}.keys() == {}.keys() }}', '1:4 Comparing a view of a dict with a view of a dict is not supported.'],
    ['{% set n = 2 %}{{ (-1) ** n }}', '1:24 A power of a negative number is not supported.'],
    ["{{ 'nan' | float }}", '1:12 Reading "nan" as a number is not supported.'],
    [`{{ "'" + [1] | tojson }}`, '1:8 "+" between quotes and the result of "tojson" or "safe" is not supported.'],
    [`{{ ([1] | tojson).replace('[', "'") }}`, '1:11 The method "replace" on the result of "tojson"'],
    ['{% set schema %}{{ schema }}_x{% endset %}', '1:1 Setting "schema" after a block has read the built-in'],
  ])('where Jinja2 renders: %j', (template, expected) => expect(outcome(template)).toContain(expected));
});

describe('a template reaches nothing of JavaScript', () => {
  const names = 'constructor __proto__ prototype __class__ process toString valueOf kind rank size apply'.split(' ');
  const values = `'a' 1 1.5 true none [1] (1,) {'a':1} {}.keys() range(1) [1]|select namespace() loop m dict 'a'.lower
    modules modules.datetime.date modules.datetime.date(2024,1,1) [[1]]|groupby(0)|first fromjson('{}')`.split(/\s+/);

  test.each(values)('through %s', (value) => {
    for (const name of names) {
      for (const read of [`it.${name}`, `it['${name}']`, `[it] | map(attribute='${name}') | first`]) {
        const template = `{% macro m() %}{% endmacro %}{% for _ in [1] %}{% set it = ${value} %}{{ (${read}) is defined }}{% endfor %}`;
        expect(outcome(template), read).toMatch(new RegExp(`^False$|"${name}" of .* is not supported`));
      }
    }
  });

  test.each(names)('through a variable, filter, test, tag or key named %s', (name) => {
    expect(rendered(`{{ ${name} is defined }}`)).toBe('False');
    expect(outcome(`{{ 1 | ${name} }}`)).toContain('is not supported');
    expect(outcome(`{{ 1 is ${name} }}`)).toContain('is not supported');
    expect(outcome(`{% ${name} %}`)).toContain('Unexpected tag');
    expect(rendered(`{{ dict(${name}=1) }}`)).toBe(`{'${name}': 1}`);
  });
});

describe('limits', () => {
  const forever = (body) => `{% for i in range(100000) %}{% for j in range(100000) %}${body}{% endfor %}{% endfor %}`;
  const doubled = (start, next) =>
    `{% set n = namespace(a=${start}) %}{% for i in range(90) %}{% set n.a = ${next} %}{% endfor %}`;

  test.each([
    ['a long range', '{{ range(10 ** 9) }}', 'at most 100,000'],
    ['doubled text', doubled("'a'", 'n.a ~ n.a'), '10 million characters'],
    ['a repeated list', '{{ [1] * 10 ** 12 }}', '10 million characters or items'],
    ['one long text joined many times', "{{ (['a' * 10 ** 6] * 10 ** 5) | join }}", '10 million characters'],
    ['a wide field', "{{ '%999999999s' % 1 }}", '10 million characters'],
    ['a squared number', doubled(3, 'n.a * n.a'), '4,000 digits'],
    ['a long number', `{{ ${'1'.repeat(1e6)} }}`, '4,000 digits'],
    ['a long tag', `{{ ${'1+'.repeat(3e5)}1 }}`, '500,000 words and symbols'],
    ['a long key', "{{ {'a' * 10001: 1} }}", '10,000 characters'],
    ['endless recursion', '{% macro m() %}{{ m() }}{% endmacro %}{{ m() }}', 'over 200 deep'],
    ['nested blocks', '{% if 1 %}'.repeat(101), 'Blocks are nested over 100 deep'],
    ['nested brackets', `{{ ${'('.repeat(1e4)}1${')'.repeat(1e4)} }}`, 'too deeply nested'],
    ['a list that holds itself', '{% set l = [] %}{% do l.append(l) %}{{ l }}', 'nested over 100 deep'],
    ['much work in few turns', `{% set s = 'a' * 10 ** 6 %}${forever('{% do s.upper() %}')}`, '20 million steps'],
    ['many long texts compared', `{% set s = 'a' * 10 ** 6 %}${forever("{% do s ~ j < 'b' %}")}`, '20 million steps'],
    ['a slow search', "{{ ('a' * 10 ** 6).rfind('a' * 10 ** 5 ~ 'b') }}", '20 million steps'],
  ])('%s', (_, template, expected) => expect(outcome(template)).toContain(expected));

  test.each([
    ['nested loops', forever('')],
    ['a list that grows under its loop', '{% set l = [1] %}{% for x in l %}{% do l.append(x) %}{% endfor %}'],
    ['a doubled list', doubled('[1]', 'n.a + n.a')],
    ['printing shared lists', `${doubled('[1]', '[n.a, n.a]')}{{ n.a }}`],
    ['comparing shared lists', `${doubled('[1]', '[n.a, n.a]')}{{ n.a == n.a[::-1] }}{{ n.a | tojson }}`],
    ['a macro that calls itself twice', '{% macro m(n) %}{{ m(n - 1) ~ m(n - 1) if n }}{% endmacro %}{{ m(90) }}'],
  ])('%s uses up the steps', (_, template) => {
    const run = new Run();
    // A small budget, to keep the test short.
    run.budget.stepsLeft = 500_000;
    expect(outcome(template, run)).toContain('20 million steps');
  });

  test('long input that is within them renders', () => {
    expect(rendered('{{ 1 }}{# #}'.repeat(50_000))).toBe('1'.repeat(50_000));
    expect(rendered(`a${' '.repeat(1e6)}b {{- 1${' '.repeat(1e6)}}}`)).toHaveLength(1e6 + 3);
    expect(rendered("{{ ('1' * 10 ** 6 ~ 'x') | float }}")).toBe('0.0');
    expect(rendered("{{ (' ' * 10 ** 6 ~ 'a b c').rsplit(none, 1) | length }}")).toBe('2');
  });
});
