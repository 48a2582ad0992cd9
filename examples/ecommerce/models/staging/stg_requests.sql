-- Successful requests for pages, with what each one did. The shop's URLs are known only here.
with successful as (
    select *, split_part(url, '?', 1) as encoded_path
    from {{ ref('stg_log_lines') }}
    -- 304 means that the visitor saw the page from their cache. Any other redirect leads to a request of its own.
    where problem is null and (status between 200 and 299 or status = 304)
),

pages as (
    -- Escapes that are not UTF-8 cannot be decoded, and must not stop the build.
    select *, coalesce(try(url_decode(encoded_path)), encoded_path) as path
    from successful
    where not regexp_matches(encoded_path, '\.(css|js|map|ico|png|jpe?g|gif|svg|webp|woff2?|txt|xml)$', 'i')
)

select
    filename || ':' || line_number as request_id,
    address,
    requested_at,
    url,
    path,
    status,
    case
        when regexp_matches(path, '^/product/\d+(/|$)') then 'view_product'
        when regexp_matches(path, '^/add_to_cart/\d+/?$') then 'add_to_cart'
        when regexp_matches(path, '^/checkout/?$') then 'checkout'
        else 'browse'
    end as action,
    try_cast(regexp_extract(path, '^/(?:product|add_to_cart)/(\d+)(?:/|$)', 1) as bigint) as product_id,
    nullif(regexp_extract(path, '^/category/(.+?)/?$', 1), '') as category_name,
    nullif(regexp_extract(path, '^/department/(.+?)/?$', 1), '') as department_name
from pages
