-- Classes and items repeat their group's code, so only the level says which rows are groups.
select
    groups.group_code,
    groups.desc_en as group_name,
    groups.division as division_code,
    divisions.desc_en as division_name,
    groups.section
from {{ ref('msic_lookup') }} as groups
left join {{ ref('msic_lookup') }} as divisions on divisions.digits = 2 and divisions.division = groups.division
where groups.digits = 3
order by groups.group_code
