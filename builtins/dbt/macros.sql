{# What dbt's cross-database macros mean on DuckDB. Their names and arguments are dbt's. #}

{% macro type_string() %}TEXT{% endmacro %}
{% macro type_timestamp() %}timestamp{% endmacro %}
{% macro type_float() %}float{% endmacro %}
{% macro type_numeric() %}numeric(28,6){% endmacro %}
{% macro type_bigint() %}bigint{% endmacro %}
{% macro type_int() %}integer{% endmacro %}
{% macro type_boolean() %}boolean{% endmacro %}

{% macro cast(field, type) %}cast({{ field }} as {{ type }}){% endmacro %}
{% macro safe_cast(field, type) %}{{ dbt.cast(field, type) }}{% endmacro %}
{% macro cast_bool_to_text(field) %}{{ dbt.cast(field, dbt.type_string()) }}{% endmacro %}
{% macro hash(field) %}md5({{ dbt.cast(field, dbt.type_string()) }}){% endmacro %}

{% macro concat(fields) %}{{ fields | join(' || ') }}{% endmacro %}
{% macro length(expression) %}length({{ expression }}){% endmacro %}
{% macro position(substring_text, string_text) %}position({{ substring_text }} in {{ string_text }}){% endmacro %}
{% macro replace(field, old_chars, new_chars) %}replace({{ field }}, {{ old_chars }}, {{ new_chars }}){% endmacro %}
{% macro right(string_text, length_expression) %}right({{ string_text }}, {{ length_expression }}){% endmacro %}
{% macro split_part(string_text, delimiter_text, part_number) -%}
  list_extract(string_split({{ string_text }}, {{ delimiter_text }}), {{ part_number }})
{%- endmacro %}
{% macro escape_single_quotes(expression) %}{{ expression | replace("'", "''") }}{% endmacro %}
{% macro string_literal(value) %}'{{ value }}'{% endmacro %}

{% macro except() %} except {% endmacro %}
{% macro intersect() %} intersect {% endmacro %}

{% macro any_value(expression) %}first({{ expression }}){% endmacro %}
{% macro bool_or(expression) %}bool_or({{ expression }}){% endmacro %}
{% macro listagg(measure, delimiter_text="','", order_by_clause=none, limit_num=none) -%}
  {%- set order = order_by_clause or '' -%}
  {%- if limit_num -%}
    list_aggregate(list_slice(list({{ measure }} {{ order }}), 1, {{ limit_num }}), 'string_agg', {{ delimiter_text }})
  {%- else -%}
    string_agg({{ measure }}, {{ delimiter_text }} {{ order }})
  {%- endif -%}
{%- endmacro %}

{% macro array_append(array, new_element) %}list_append({{ array }}, {{ new_element }}){% endmacro %}
{% macro array_concat(array_1, array_2) %}list_concat({{ array_1 }}, {{ array_2 }}){% endmacro %}
{% macro array_construct(inputs=[], data_type='integer') -%}
  [{{ inputs | join(', ') }}]{{ '::' ~ data_type ~ '[]' if not inputs }}
{%- endmacro %}

{% macro current_timestamp() %}now(){% endmacro %}
{% macro date(year, month, day) %}make_date({{ year }}, {{ month }}, {{ day }}){% endmacro %}
{% macro date_trunc(datepart, date) %}date_trunc('{{ datepart }}', {{ date }}){% endmacro %}

{% macro dateadd(datepart, interval, from_date_or_timestamp) -%}
  {%- set start = from_date_or_timestamp | trim -%}
  {%- set is_bare_text = start.startswith("'") and start.endswith("'") and start.count("'") == 2 -%}
  (({{ 'timestamp ' if is_bare_text }}{{ start }}) + interval '1 {{ datepart }}' * cast({{ interval }} as bigint))
{%- endmacro %}

{# It counts the boundaries between the two. For dbt, a week starts on Sunday. #}
{% macro datediff(first_date, second_date, datepart) -%}
  {%- set first, second = dbt.cast(first_date, 'timestamp'), dbt.cast(second_date, 'timestamp') -%}
  {%- if datepart == 'week' -%}
    (date_diff('day', date_trunc('week', {{ first }} + interval 1 day), date_trunc('week', {{ second }} + interval 1 day)) // 7)
  {%- else -%}
    date_diff('{{ datepart }}', {{ first }}, {{ second }})
  {%- endif -%}
{%- endmacro %}

{% macro last_day(date, datepart) -%}
  (cast({{ dbt.dateadd(datepart, 1, dbt.date_trunc(datepart, date)) }} as date) - 1)
{%- endmacro %}

{% macro generate_series(upper_bound) -%}
  select generated_number from range(1, ({{ upper_bound }}) + 1) as numbers (generated_number)
{%- endmacro %}

{# The period of the end date is left out. #}
{% macro date_spine(datepart, start_date, end_date) -%}
  select {{ dbt.dateadd(datepart, 'step', start_date) }} as date_{{ datepart }}
  from (select unnest(range({{ dbt.datediff(start_date, end_date, datepart) }})) as step)
  where date_{{ datepart }} <= {{ end_date }}
{%- endmacro %}

{% macro should_full_refresh() %}{{ return(config.get('full_refresh', flags.FULL_REFRESH)) }}{% endmacro %}
{% macro should_store_failures() %}{{ return(false) }}{% endmacro %}

{% macro generate_schema_name(custom_schema_name=none, node=none) -%}
  {{ target.schema }}{{ '_' ~ custom_schema_name | trim if custom_schema_name is not none }}
{%- endmacro %}

{% macro generate_schema_name_for_env(custom_schema_name, node) -%}
  {{ custom_schema_name | trim if custom_schema_name is not none and target.name == 'prod' else target.schema }}
{%- endmacro %}

{% macro generate_alias_name(custom_alias_name=none, node=none) %}{{ (custom_alias_name or node.name) | trim }}{% endmacro %}

{# dbt needs this hook to find external models again. Here a build keeps their rows. #}
{% macro register_upstream_external_models() %}{% endmacro %}

{% macro before_begin(sql) %}{{ return(sql) }}{% endmacro %}
{% macro after_commit(sql) %}{{ return(sql) }}{% endmacro %}

{# A value that is already escaped for SQL, as dbt needs it to be, stays as it is. #}
{% macro _list_of(values, quote) -%}
  {%- for value in values -%}
    {{ dbt.string_literal(dbt.escape_single_quotes(value | replace("''", "'"))) if quote else value }}{{ ', ' if not loop.last }}
  {%- endfor -%}
{%- endmacro %}

{% macro _orphans(model, column_name, to, field, from_condition, to_condition) %}
  select value from (select {{ column_name }} as value from {{ model }} where {{ from_condition }})
  anti join (select {{ field }} as known from {{ to }} where {{ to_condition }}) on value = known
  where value is not null
{% endmacro %}
