select filename, line_number, problem, line
from {{ ref('stg_log_lines') }}
where problem is not null
order by filename, line_number
