select
    cast(date_trunc('month', cast(ymd_date as date)) as date) as month_start,
    cast(group_code as varchar) as group_code,
    cast(sales as decimal(18, 3)) as sales,
    cast(volume as decimal(18, 3)) as volume_index
from {{ source('open_data', 'iowrt_3d') }}
where series = 'abs'
