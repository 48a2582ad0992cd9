-- One row for each customer. The cohort is the month in which their first contract starts.
with first_contracts as (
    select customer_id, min(effective_at) as started_at
    from {{ ref('contract_changes') }}
    group by customer_id
)

select
    customers.id,
    customers.segment,
    customers.channel,
    substr(cast(first_contracts.started_at as varchar), 1, 7) as cohort
from {{ ref('customers') }} as customers
left join first_contracts on first_contracts.customer_id = customers.id
order by 1
