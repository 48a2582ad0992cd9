-- One row for each thing that happened to a contract, in Activity Schema form.
-- revenue_impact is never negative: the activity gives the direction.
with movements as (
    select * from {{ ref('contract_movements') }}
),

plan_changes as (
    select * from movements
    where is_in_effect and previous_amount > 0 and monthly_amount > 0 and plan_type <> previous_plan
),

activities as (
    -- A change in price is committed when it is agreed, which can be long before it takes effect.
    select
        id as change_id,
        1 as step,
        customer_id,
        agreed_at as happened_at,
        case when amount_change > 0 then 'signed_increase' else 'announced_decrease' end as activity,
        abs(amount_change) as revenue_impact,
        plan_type
    from movements
    where amount_change <> 0

    -- A change of plan first carries the old amount across. Any difference in price follows, on the new plan.
    union all
    select id, 2, customer_id, effective_at, 'left_plan', previous_amount, previous_plan from plan_changes
    union all
    select id, 3, customer_id, effective_at, 'joined_plan', previous_amount, plan_type from plan_changes

    union all
    select
        id,
        4,
        customer_id,
        effective_at,
        case
            when previous_amount is null then 'started_subscription'
            when monthly_amount = 0 then 'ended_subscription'
            when previous_amount = 0 then 'resurrected_contract'
            when amount_change > 0 then 'expanded_contract'
            when amount_change < 0 then 'decreased_contract'
            else 'renewed_contract'
        end,
        case when amount_change = 0 then monthly_amount else abs(amount_change) end,
        case when monthly_amount = 0 then previous_plan else plan_type end
    from movements
    where is_in_effect and (amount_change <> 0 or (monthly_amount > 0 and plan_type = previous_plan))
)

select
    row_number() over (order by happened_at, change_id, step) as id,
    customer_id,
    happened_at as "timestamp",
    activity,
    revenue_impact,
    plan_type,
    {{ activity_schema.occurrence_columns(customer='customer_id', ts='happened_at', activity_id='change_id') }}
from activities
order by 1
