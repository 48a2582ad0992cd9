{# The dbt_date macro that projects use for a time spine. Its name and arguments are that package's. #}

{# From start_date up to the period before end_date, or the last n_dateparts up to today. #}
{% macro get_base_dates(start_date=none, end_date=none, n_dateparts=none, datepart='day') -%}
  {%- if start_date and end_date -%}
    {{ dbt.date_spine(datepart, "timestamp '" ~ start_date ~ "'", "timestamp '" ~ end_date ~ "'") }}
  {%- elif n_dateparts -%}
    {%- set today = "cast(now() at time zone '" ~ var('dbt_date:time_zone') ~ "' as date)" -%}
    {{ dbt.date_spine(datepart, dbt.dateadd(datepart, -n_dateparts, today), today ~ ' + 1') }}
  {%- else -%}
    {{ exceptions.raise_compiler_error('"get_base_dates" needs "start_date" and "end_date", or "n_dateparts".') }}
  {%- endif -%}
{%- endmacro %}
