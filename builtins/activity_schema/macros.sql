{# Activity Schema 2.0: a stream of what each customer did and when, whose activities are joined by time. #}

{# Two more columns for a stream's select list. Rows of the same moment are ordered by their id. #}
{% macro occurrence_columns(customer='customer', ts='ts', activity='activity', activity_id='activity_id') -%}
  {%- set window = 'over (partition by ' ~ customer ~ ', ' ~ activity ~ ' order by ' ~ ts ~ ', ' ~ activity_id ~ ')' -%}
  {%- set is_known = '(' ~ customer ~ ') is not null and (' ~ ts ~ ') is not null' -%}
  case when {{ is_known }} then row_number() {{ window }} end as activity_occurrence,
  case when {{ is_known }} then lead({{ ts }}) {{ window }} end as activity_repeated_at
{%- endmacro %}

{% macro first_ever(activity, columns, where=none) %}{{ return(dict(pick='first', when='ever', activity=activity, columns=columns, where=where)) }}{% endmacro %}
{% macro last_ever(activity, columns, where=none) %}{{ return(dict(pick='last', when='ever', activity=activity, columns=columns, where=where)) }}{% endmacro %}
{% macro first_before(activity, columns, where=none) %}{{ return(dict(pick='first', when='before', activity=activity, columns=columns, where=where)) }}{% endmacro %}
{% macro last_before(activity, columns, where=none) %}{{ return(dict(pick='last', when='before', activity=activity, columns=columns, where=where)) }}{% endmacro %}
{% macro first_after(activity, columns, where=none) %}{{ return(dict(pick='first', when='after', activity=activity, columns=columns, where=where)) }}{% endmacro %}
{% macro last_after(activity, columns, where=none) %}{{ return(dict(pick='last', when='after', activity=activity, columns=columns, where=where)) }}{% endmacro %}
{% macro first_in_between(activity, columns, where=none) %}{{ return(dict(pick='first', when='between', activity=activity, columns=columns, where=where)) }}{% endmacro %}
{% macro last_in_between(activity, columns, where=none) %}{{ return(dict(pick='last', when='between', activity=activity, columns=columns, where=where)) }}{% endmacro %}
{% macro aggregate_before(activity, columns, where=none) %}{{ return(dict(pick='all', when='before', activity=activity, columns=columns, where=where)) }}{% endmacro %}
{% macro aggregate_in_between(activity, columns, where=none) %}{{ return(dict(pick='all', when='between', activity=activity, columns=columns, where=where)) }}{% endmacro %}

{# A query with each row of one activity, and the columns that each join appends to it. #}
{% macro dataset(stream, activity, joins=[], occurrence='all', where=none, customer='customer', ts='ts', activity_column='activity', activity_id='activity_id') -%}
  {%- if occurrence not in ['all', 'first', 'last'] and occurrence is not integer -%}
    {{ exceptions.raise_compiler_error('"occurrence" must be all, first, last or a number.') }}
  {%- endif -%}
  {%- set keys = dict(stream=stream, customer=customer, ts=ts, activity=activity_column, id=activity_id) -%}
  with "cohort rows" as materialized (
    select *, row_number() over () as "row id", lead("row time") over in_order as "next time"
    from ({{ activity_schema._rows(keys, activity, where) }})
    window in_order as (partition by "row customer" order by "row time", "row order")
    {%- if occurrence != 'all' %}
    qualify "row customer" is not null and "row time" is not null and
      {% if occurrence == 'last' %}"next time" is null{% else %}row_number() over in_order = {{ 1 if occurrence == 'first' else occurrence }}{% endif %}
    {%- endif %}
  )
  select cohort.* exclude ("row id", "next time", "row customer", "row time", "row order")
    {%- for join in joins %}, "join {{ loop.index }}".* exclude ("row id"){% endfor %}
  from "cohort rows" as cohort
  {%- for join in joins %}
    {%- if join is not mapping or join.columns is not mapping or not join.columns -%}
      {{ exceptions.raise_compiler_error("A join needs its columns by name, as in activity_schema.first_after('paid', {'paid_at': 'ts'}).") }}
    {%- endif %}
  left join ({{ activity_schema._appended(keys, join) }}) as "join {{ loop.index }}" on "join {{ loop.index }}"."row id" = cohort."row id"
  {%- endfor %}
{%- endmacro %}

{% macro _rows(keys, activity, where) -%}
  select *, {{ keys.customer }} as "row customer", {{ keys.ts }} as "row time", {{ keys.id }} as "row order"
  from {{ keys.stream }}
  where {{ keys.activity }} in ({{ dbt._list_of([activity] if activity is string else activity, true) }}) and ({{ where or 'true' }})
{%- endmacro %}

{# No form pairs each row of the cohort with each of its customer's activities, which could be millions for one customer. #}
{% macro _appended(keys, join) -%}
  {%- set found %}(from ({{ activity_schema._rows(keys, join.activity, join.where) }}) where "row time" is not null){% endset -%}
  {%- set cohort = '(select "row id", "row customer" as "cohort customer", "row time" as "cohort time", "next time" from "cohort rows")' -%}
  {%- set same = '"row customer" = "cohort customer"' -%}
  {%- set direction = 'desc' if join.pick == 'last' else 'asc' -%}
  {%- set columns %}{% for name, value in join.columns.items() %}, {{ value }}{{ ' over earlier' if (join.pick, join.when) == ('all', 'before') }} as {{ adapter.quote(name) }}{% endfor %}{% endset -%}
  {%- set fits = {
    'ever': 'true',
    'before': '"row time" < "cohort time"',
    'after': '"row time" > "cohort time"',
    'between': '"row time" > "cohort time" and ("row time" <= "next time" or "next time" is null)',
  }[join.when] -%}

  {%- if (join.pick, join.when) == ('all', 'before') -%}
    {#- Each aggregate runs over the activities so far. A row of the cohort takes its value at the last one before it. -#}
    select "row id"{% for name in join.columns %}, if("row time" is null, empty.{{ adapter.quote(name) }}, so_far.{{ adapter.quote(name) }}) as {{ adapter.quote(name) }}{% endfor %}
    from {{ cohort }}
    asof left join (
      select "row customer", "row time" {{ columns }} from {{ found }}
      window earlier as (partition by "row customer" order by "row time")
    ) as so_far on {{ same }} and "cohort time" > "row time"
    cross join ({{ activity_schema._of_nothing(found, join) }}) as empty
  {%- elif join.pick == 'all' -%}
    select cohort."row id"{% for name in join.columns %}, if(totals."row id" is null, empty.{{ adapter.quote(name) }}, totals.{{ adapter.quote(name) }}) as {{ adapter.quote(name) }}{% endfor %}
    from {{ cohort }} as cohort
    left join (
      select "row id" {{ columns }} from {{ activity_schema._since_last(found, cohort) }} where {{ fits }} group by "row id"
    ) as totals on totals."row id" = cohort."row id"
    cross join ({{ activity_schema._of_nothing(found, join) }}) as empty
  {%- elif join.when == 'between' -%}
    select "row id" {{ columns }} from {{ activity_schema._since_last(found, cohort) }} where {{ fits }}
    qualify row_number() over (partition by "row id" order by "row time" {{ direction }}, "row order" {{ direction }}) = 1
  {%- else -%}
    {%- set is_nearest = (join.pick, join.when) in [('last', 'before'), ('first', 'after')] -%}
    select "row id" {{ columns }} from {{ cohort }}
    {{ 'asof' if is_nearest }} join (
      from {{ found }} qualify row_number() over (
        partition by "row customer"{{ ', "row time"' if is_nearest }} order by "row time" {{ direction }}, "row order" {{ direction }}) = 1
    ) on {{ same }} and {{ fits }}
  {%- endif -%}
{%- endmacro %}

{# Each activity beside the last row of the cohort before it. Of rows at one moment, only the last has time until the next. #}
{% macro _since_last(found, cohort) -%}
  {{ found }} asof join (from {{ cohort }} where "next time" is distinct from "cohort time")
  on "row customer" = "cohort customer" and "row time" > "cohort time"
{%- endmacro %}

{% macro _of_nothing(found, join) -%}
  select {% for name, value in join.columns.items() %}{{ value }} as {{ adapter.quote(name) }}{{ ', ' if not loop.last }}{% endfor %}
  from {{ found }} where false
{%- endmacro %}
