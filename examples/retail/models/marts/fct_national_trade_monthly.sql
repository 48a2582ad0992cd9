select dates.month_start, dates.month_end, trade.sales, trade.volume_index
from {{ ref('stg_iowrt') }} as trade
join {{ ref('dim_date') }} as dates on dates.date_day = trade.month_start
order by 1
