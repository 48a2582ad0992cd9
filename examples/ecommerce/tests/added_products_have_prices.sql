-- These items add nothing to potential revenue.
{{ config(severity='warn') }}

select product_id, sum(unpriced_items) as unpriced_items
from {{ ref('mart_daily_revenue') }}
where unpriced_items > 0
group by product_id
order by 2 desc, 1
