{# The commonest test of dbt_expectations. Its name and arguments are that package's. #}

{% test expect_column_values_to_be_between(model, column_name, min_value=none, max_value=none, row_condition=none, strictly=false) %}
  {% if min_value is none and max_value is none %}{{ exceptions.raise_compiler_error('The test needs "min_value" or "max_value".') }}{% endif %}
  {% set rows %}(select * from {{ model }} where {{ row_condition or 'true' }}){% endset %}
  {{ dbt_utils.test_accepted_range(rows, column_name, min_value, max_value, not strictly) }}
{% endtest %}
