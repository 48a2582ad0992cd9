select
    cast(date_trunc('month', cast(ymd_date as date)) as date) as month_start,
    cast(sales as decimal(18, 3)) as sales,
    cast(volume as decimal(18, 3)) as volume_index
from {{ source('open_data', 'iowrt') }}
where series = 'abs'
