-- A row for each day, so that an average weights each price by how long it held.
select dates.date_day, dates.month_end, prices.ron95, prices.ron97, prices.diesel
from {{ ref('dim_date') }} as dates
join {{ ref('stg_fuelprice') }} as prices on dates.date_day between prices.valid_from and prices.valid_through
order by 1
