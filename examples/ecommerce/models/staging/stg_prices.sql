-- A row that is listed twice is harmless. Two prices for one product fail the test of product_id.
select distinct
    cast(product_id as bigint) as product_id,
    cast(product_price as decimal(18, 2)) as price
from {{ ref('product_prices') }}
