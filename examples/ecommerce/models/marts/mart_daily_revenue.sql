-- What was put in carts, by day and product. A left join, so that an item without a price is still counted.
select
    cast(requests.requested_at as date) as day,
    requests.product_id,
    requests.product,
    requests.category,
    requests.department,
    count(*) as items_added,
    count(*) - count(prices.price) as unpriced_items,
    coalesce(sum(prices.price), 0) as potential_revenue
from {{ ref('fct_requests') }} as requests
left join {{ ref('stg_prices') }} as prices on prices.product_id = requests.product_id
where requests.action = 'add_to_cart'
group by all
order by day, requests.product_id
