-- Every line of the log, taken apart. One that cannot be read stays, with its problem.
{% set quoted = '"(?:[^"\\\\]|\\\\.)*"' %}

with matched as (
    select
        filename,
        line_number,
        line,
        -- The whole line must match, or one that was cut short could pass. A request of "-" is a timeout.
        regexp_extract(
            line,
            '^(\S+) \S+ \S+ \[([^\]]+)\] "(?:([A-Z]+) (\S+) HTTP/[\d.]+|-)" (\d{3}) (?:\d+|-) {{ quoted }} {{ quoted }}$',
            ['address', 'time', 'method', 'url', 'status']
        ) as part
    from {{ source('web', 'access_log') }}
)

select
    filename,
    line_number,
    line,
    nullif(part.address, '') as address,
    try_strptime(part.time, '%d/%b/%Y:%H:%M:%S %z') as requested_at,
    nullif(part.method, '') as method,
    nullif(part.url, '') as url,
    cast(nullif(part.status, '') as integer) as status,
    case
        when address is null then 'not in the combined format'
        when requested_at is null then 'no such time'
    end as problem
from matched
