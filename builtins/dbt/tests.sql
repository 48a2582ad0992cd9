{# dbt's generic tests. Each selects what is wrong, and counts it as dbt does. #}

{% test not_null(model, column_name) %}
  select * from {{ model }} where ({{ column_name }}) is null
{% endtest %}

{% test unique(model, column_name) %}
  select {{ column_name }} as value, count(*) as row_count from {{ model }}
  where ({{ column_name }}) is not null group by 1 having count(*) > 1 order by 1
{% endtest %}

{% test accepted_values(model, column_name, values, quote=true) %}
  select {{ column_name }} as value, count(*) as row_count from {{ model }}
  where ({{ column_name }}) not in ({{ dbt._list_of(values, quote) }}) group by 1 order by 1
{% endtest %}

{% test relationships(model, column_name, to, field) %}
  {{ dbt._orphans(model, column_name, to, field, 'true', 'true') }}
{% endtest %}
