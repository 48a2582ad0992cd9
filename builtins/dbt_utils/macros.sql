{# What the common dbt_utils macros mean on DuckDB. Their names and arguments are that package's. #}

{% macro date_spine(datepart, start_date, end_date) %}{{ dbt.date_spine(datepart, start_date, end_date) }}{% endmacro %}
{% macro generate_series(upper_bound) %}{{ dbt.generate_series(upper_bound) }}{% endmacro %}

{# The separator and the stand-in for null are the package's, so that keys equal those that it has made. #}
{% macro generate_surrogate_key(field_list) -%}
  {%- set for_null = '' if var('surrogate_key_treat_nulls_as_empty_strings', false) else '_dbt_utils_surrogate_key_null_' -%}
  md5(concat_ws('-'
    {%- for field in dbt_utils._list(field_list) %}, coalesce({{ dbt.cast(field, dbt.type_string()) }}, '{{ for_null }}'){% endfor -%}
  ))
{%- endmacro %}

{% macro safe_divide(numerator, denominator) %}({{ numerator }}) / nullif(({{ denominator }}), 0){% endmacro %}
{% macro safe_add(field_list) %}{{ dbt_utils._with_zeros(field_list, ' + ') }}{% endmacro %}
{% macro safe_subtract(field_list) %}{{ dbt_utils._with_zeros(field_list, ' - ') }}{% endmacro %}
{% macro group_by(n) %} group by {{ range(1, n + 1) | join(', ') }} {% endmacro %}

{% macro get_filtered_columns_in_relation(from, except=[]) %}
  {% set left_out = except | map('lower') | list %}
  {% set names = [] %}
  {% for column in dbt_utils._columns(from) if column.name | lower not in left_out %}{% do names.append(column.name) %}{% endfor %}
  {{ return(names) }}
{% endmacro %}

{% macro star(from, relation_alias=false, except=[], prefix='', suffix='', quote_identifiers=true) -%}
  {%- for name in dbt_utils.get_filtered_columns_in_relation(from, except) -%}
    {{ relation_alias ~ '.' if relation_alias }}{{ adapter.quote(name) if quote_identifiers else name }}
    {%- if prefix or suffix %} as {{ adapter.quote(prefix ~ name ~ suffix) if quote_identifiers else prefix ~ name ~ suffix }}{% endif -%}
    {{ ', ' if not loop.last }}
  {%- endfor -%}
{%- endmacro %}

{# Columns are matched in any letter case, and take a type that holds the values of all the relations. #}
{% macro union_relations(relations, column_override=none, include=[], exclude=[], source_column_name='_dbt_source_relation', where=none) -%}
  {%- if include and exclude %}{{ exceptions.raise_compiler_error('"union_relations" takes "include" or "exclude", not both.') }}{% endif -%}
  {%- set wanted = (include or []) | map('lower') | list -%}
  {%- for relation in relations %}
    (select
      {%- if source_column_name is not none %} '{{ dbt.escape_single_quotes(relation) }}' as {{ source_column_name }},{% endif %}
      {%- for name in dbt_utils.get_filtered_columns_in_relation(relation, exclude or []) if not wanted or name | lower in wanted %}
        {%- set type = (column_override or {}).get(name) %}
        {{ dbt.cast(adapter.quote(name), type) if type else adapter.quote(name) }} as {{ adapter.quote(name) }}{{ ',' if not loop.last }}
      {%- endfor %}
    from {{ relation }}{{ ' where ' ~ where if where }})
    {{ 'union all by name' if not loop.last }}
  {%- endfor -%}
{%- endmacro %}

{% macro deduplicate(relation, partition_by, order_by) -%}
  select * from {{ relation }} qualify row_number() over (partition by {{ partition_by }} order by {{ order_by }}) = 1
{%- endmacro %}

{% macro pivot(column, values, alias=true, agg='sum', cmp='=', prefix='', suffix='', then_value=1, else_value=0, quote_identifiers=true, distinct=false) -%}
  {%- for value in values %}
    {%- set matches = column ~ ' ' ~ cmp ~ ' ' ~ dbt.string_literal(dbt.escape_single_quotes(value)) %}
    {%- set name = prefix ~ value ~ suffix %}
    {{ agg }}({{ 'distinct ' if distinct }}case when {{ matches }} then {{ then_value }} else {{ else_value }} end)
    {%- if alias %} as {{ adapter.quote(name) if quote_identifiers else dbt_utils.slugify(name) }}{% endif %}{{ ',' if not loop.last }}
  {%- endfor %}
{%- endmacro %}

{% macro unpivot(relation, cast_to='varchar', exclude=none, remove=none, field_name='field_name', value_name='value', quote_identifiers=false) -%}
  {%- for name in dbt_utils.get_filtered_columns_in_relation(relation, (exclude or []) + (remove or [])) %}
    select {% for kept in exclude or [] %}{{ adapter.quote(kept) if quote_identifiers else kept }}, {% endfor -%}
      '{{ dbt.escape_single_quotes(name) }}' as {{ adapter.quote(field_name) if quote_identifiers else field_name }},
      {{ dbt.cast(adapter.quote(name), cast_to) }} as {{ adapter.quote(value_name) if quote_identifiers else value_name }}
    from {{ relation }} {{ 'union all' if not loop.last }}
  {%- endfor %}
{%- endmacro %}

{% macro slugify(string) %}
  {% set slug = namespace(text='', in_gap=false) %}
  {% for letter in (string or '') | lower %}
    {% if letter in ' -' %}{% set slug.text = slug.text ~ ('' if slug.in_gap else '_') %}
    {% elif letter in 'abcdefghijklmnopqrstuvwxyz0123456789_' %}{% set slug.text = slug.text ~ letter %}
    {% endif %}
    {% set slug.in_gap = letter in ' -' %}
  {% endfor %}
  {{ return('_' ~ slug.text if slug.text[:1].isdigit() else slug.text) }}
{% endmacro %}

{# Equally common values come in their own order, so that a pivot's columns are the same in every build. #}
{% macro get_column_values(table, column, order_by='count(*) desc', max_records=none, default=none, where=none) %}
  {% if not execute %}{{ return(default or []) }}{% endif %}
  {% if default is not none and not adapter.get_columns_in_relation(table) %}{{ return(default) }}{% endif %}
  {% set query %}
    select {{ column }} as value from {{ table }} where {{ where or 'true' }}
    group by {{ column }} order by {{ order_by }}, 1 {{ 'limit ' ~ max_records if max_records is not none }}
  {% endset %}
  {{ return(run_query(query).columns[0] | list or default) }}
{% endmacro %}

{% macro get_single_value(query, default=none) %}
  {% set result = run_query(query) %}
  {{ return(result[0][0] if result else default) }}
{% endmacro %}

{% macro get_query_results_as_dict(query) %}
  {% set columns = {} %}
  {% for column in run_query(query).columns %}{% do columns.update({column.name: column.values()}) %}{% endfor %}
  {{ return(columns) }}
{% endmacro %}

{% macro get_relations_by_pattern(schema_pattern, table_pattern, exclude='', database=target.database) %}
  {{ return(_tables_like(database, schema_pattern, table_pattern, exclude)) }}
{% endmacro %}

{% macro get_relations_by_prefix(schema, prefix, exclude='', database=target.database) %}
  {{ return(_tables_like(database, schema, prefix ~ '%', exclude)) }}
{% endmacro %}

{% macro log_info(message) %}{{ log(message, info=true) }}{% endmacro %}

{% macro _columns(relation) %}
  {% set columns = adapter.get_columns_in_relation(relation) %}
  {% if execute and not columns %}{{ exceptions.raise_compiler_error('There is no table ' ~ relation ~ '.') }}{% endif %}
  {{ return(columns) }}
{% endmacro %}

{% macro _list(fields) %}
  {% if execute and (fields is string or not fields) %}{{ exceptions.raise_compiler_error('Expected a list of columns.') }}{% endif %}
  {{ return(fields) }}
{% endmacro %}

{% macro _with_zeros(fields, operator) -%}
  {%- for field in dbt_utils._list(fields) %}coalesce({{ field }}, 0){{ operator if not loop.last }}{% endfor -%}
{%- endmacro %}

{% macro _groups(columns) %}{% for column in columns %}{{ column }}, {% endfor %}{% endmacro %}

{% macro _row_counts(model, compare_model, columns) %}
  select {{ dbt_utils._groups(columns) }} count(*) filter (side = 1) as row_count, count(*) filter (side = 2) as compared_row_count
  from (
    select {{ dbt_utils._groups(columns) }} 1 as side from {{ model }}
    union all select {{ dbt_utils._groups(columns) }} 2 from {{ compare_model }})
  group by all
{% endmacro %}
