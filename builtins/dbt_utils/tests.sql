{# The generic tests of dbt_utils. Each selects what is wrong. #}

{% test expression_is_true(model, expression, column_name=none) %}
  select * from {{ model }} where not ({{ column_name or '' }} {{ expression }}
  )
{% endtest %}

{% test unique_combination_of_columns(model, combination_of_columns, quote_columns=false) %}
  select
    {% for column in dbt_utils._list(combination_of_columns) %}{{ adapter.quote(column) if quote_columns else column }}, {% endfor %}
    count(*) as row_count
  from {{ model }} group by all having count(*) > 1 order by all
{% endtest %}

{% test accepted_range(model, column_name, min_value=none, max_value=none, inclusive=true) %}
  select * from {{ model }} where false
    {% if min_value is not none %} or ({{ column_name }}) {{ '<' if inclusive else '<=' }} ({{ min_value }}) {% endif %}
    {% if max_value is not none %} or ({{ column_name }}) {{ '>' if inclusive else '>=' }} ({{ max_value }}) {% endif %}
{% endtest %}

{% test not_accepted_values(model, column_name, values, quote=true) %}
  select {{ column_name }} as value, count(*) as row_count from {{ model }}
  where ({{ column_name }}) in ({{ dbt._list_of(values, quote) }}) group by 1 order by 1
{% endtest %}

{% test not_empty_string(model, column_name, trim_whitespace=true) %}
  select * from {{ model }} where {{ 'trim' if trim_whitespace }}({{ column_name }}) = ''
{% endtest %}

{% test at_least_one(model, column_name, group_by_columns=[]) %}
  select {{ dbt_utils._groups(group_by_columns) }} count({{ column_name }}) as value_count
  from {{ model }} group by all having value_count = 0
{% endtest %}

{% test not_constant(model, column_name, group_by_columns=[]) %}
  select {{ dbt_utils._groups(group_by_columns) }} count(distinct {{ column_name }}) as distinct_count
  from {{ model }} group by all having distinct_count = 1
{% endtest %}

{% test not_null_proportion(model, column_name, at_least, at_most=1, group_by_columns=[]) %}
  select {{ dbt_utils._groups(group_by_columns) }} count({{ column_name }}) / nullif(count(*), 0) as share_not_null
  from {{ model }} group by all having share_not_null not between {{ at_least }} and {{ at_most }}
{% endtest %}

{% test relationships_where(model, column_name, to, field, from_condition='true', to_condition='true') %}
  {{ dbt._orphans(model, column_name, to, field, from_condition, to_condition) }}
{% endtest %}

{% test equal_rowcount(model, compare_model, group_by_columns=[]) %}
  {{ config(fail_calc='coalesce(sum(abs(row_count - compared_row_count)), 0)') }}
  {{ dbt_utils._row_counts(model, compare_model, group_by_columns) }} having row_count <> compared_row_count
{% endtest %}

{% test fewer_rows_than(model, compare_model, group_by_columns=[]) %}
  {{ config(fail_calc='coalesce(sum(greatest(row_count - compared_row_count, 1)), 0)') }}
  {{ dbt_utils._row_counts(model, compare_model, group_by_columns) }} having row_count >= compared_row_count
{% endtest %}

{% test cardinality_equality(model, column_name, to, field) %}
  {% set own, other = '(select ' ~ column_name ~ ' as value from ' ~ model ~ ')', '(select ' ~ field ~ ' as value from ' ~ to ~ ')' %}
  {{ dbt_utils._row_counts(own, other, ['value']) }} having row_count <> compared_row_count
{% endtest %}

{% test equality(model, compare_model, compare_columns=none, exclude_columns=none) %}
  {% set names = compare_columns or dbt_utils.get_filtered_columns_in_relation(model, exclude_columns or []) %}
  {% set columns %}{% for name in names %}{{ name if compare_columns else adapter.quote(name) }}{{ ', ' if not loop.last }}{% endfor %}{% endset %}
  {% for side, one, other in [('model', model, compare_model), ('compare_model', compare_model, model)] %}
    select '{{ side }}' as only_in, * from (select {{ columns }} from {{ one }} except select {{ columns }} from {{ other }})
    {{ 'union all' if loop.first }}
  {% endfor %}
{% endtest %}

{% test recency(model, field, datepart, interval, ignore_time_component=false, group_by_columns=[]) %}
  {% set type = 'date' if ignore_time_component else 'timestamp' %}
  select {{ dbt_utils._groups(group_by_columns) }} cast(max({{ field }}) as {{ type }}) as latest
  from {{ model }} group by all
  having latest is null or latest < cast({{ dbt.dateadd(datepart, -interval, 'now()') }} as {{ type }})
{% endtest %}

{% test sequential_values(model, column_name, interval=1, datepart=none, group_by_columns=[]) %}
  select {{ dbt_utils._groups(group_by_columns) }} {{ column_name }} as value,
    lag({{ column_name }}) over (partition by {{ dbt_utils._groups(group_by_columns) }} true order by {{ column_name }}) as previous_value
  from {{ model }}
  qualify ({{ column_name }}) <> {{ dbt.dateadd(datepart, interval, 'previous_value') if datepart else 'previous_value + ' ~ interval }}
{% endtest %}

{% test mutually_exclusive_ranges(model, lower_bound_column, upper_bound_column, partition_by=none, gaps='allowed', zero_length_range_allowed=false) %}
  {% set before = {'allowed': '<=', 'not_allowed': '=', 'required': '<'}.get(gaps) %}
  {% if not before %}{{ exceptions.raise_compiler_error('"gaps" must be allowed, not_allowed or required.') }}{% endif %}
  select * exclude (is_last) from (
    select {{ partition_by ~ ', ' if partition_by }} {{ lower_bound_column }} as range_start, {{ upper_bound_column }} as range_end,
      lead({{ lower_bound_column }}) over ranges as next_start, lead(false, 1, true) over ranges as is_last
    from {{ model }}
    window ranges as (partition by {{ partition_by or 'true' }} order by {{ lower_bound_column }}, {{ upper_bound_column }}))
  where (range_start {{ '<=' if zero_length_range_allowed else '<' }} range_end) is not true
    or not coalesce(range_end {{ before }} next_start, is_last)
{% endtest %}
