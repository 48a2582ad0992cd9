select
    cast("date" as date) as valid_from,
    -- Prices hold until the next ones, which are not always a week later. The latest are taken to hold for a week.
    coalesce(lead(valid_from) over (order by valid_from), valid_from + 7) - 1 as valid_through,
    cast(ron95 as decimal(9, 3)) as ron95,
    cast(ron97 as decimal(9, 3)) as ron97,
    cast(diesel as decimal(9, 3)) as diesel
from {{ source('open_data', 'fuelprice') }}
where series_type = 'level'
