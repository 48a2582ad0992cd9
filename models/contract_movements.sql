-- Each change to a contract beside the terms that it replaces.
select
    id,
    customer_id,
    agreed_at,
    effective_at,
    plan_type,
    monthly_amount,
    lag(plan_type) over history as previous_plan,
    lag(monthly_amount) over history as previous_amount,
    monthly_amount - coalesce(lag(monthly_amount) over history, 0) as amount_change,
    -- The books close at the last change on record. What is dated later has not happened yet.
    effective_at <= max(agreed_at) over () as is_in_effect
from {{ ref('contract_changes') }}
window history as (partition by customer_id order by effective_at, id)
