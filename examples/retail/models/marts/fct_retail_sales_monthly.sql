-- Groups only: the national series is the same trade again, and has a table of its own.
{{ config(file_format='parquet', partitioned_by=['year', 'month']) }}

select
    dates.month_start,
    dates.month_end,
    trade.group_code,
    trade.sales,
    year_before.sales as sales_year_before,
    trade.volume_index,
    dates.year,
    dates.month
from {{ ref('stg_iowrt_3d') }} as trade
join {{ ref('dim_date') }} as dates on dates.date_day = trade.month_start
left join {{ ref('stg_iowrt_3d') }} as year_before
    on year_before.group_code = trade.group_code and year_before.month_start = trade.month_start - interval 1 year
order by 1, 3
