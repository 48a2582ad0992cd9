with spans as (
    select month_start as first_day, last_day(month_start) as final_day from {{ ref('stg_iowrt') }}
    union all
    select month_start, last_day(month_start) from {{ ref('stg_iowrt_3d') }}
    union all
    select valid_from, valid_through from {{ ref('stg_fuelprice') }}
),

days as (
    select cast(unnest(generate_series(min(first_day), max(final_day), interval 1 day)) as date) as date_day
    from spans
)

select
    date_day,
    year(date_day) as year,
    quarter(date_day) as quarter,
    month(date_day) as month,
    cast(date_trunc('month', date_day) as date) as month_start,
    last_day(date_day) as month_end
from days
