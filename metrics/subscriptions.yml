# A customer has at most one subscription at a time.
metrics:
  - name: new_subs
    label: New subscriptions
    description: Customers whose first contract started in the period.
    format: integer
    fact: contracts
    agg: count
    where: activity = 'started_subscription'

  - name: expansion_subs
    label: Expansions
    description: Times that a live subscription grew in price. One that grew twice counts twice.
    format: integer
    fact: contracts
    agg: count
    where: activity = 'expanded_contract'

  - name: contraction_subs
    label: Contractions
    description: Times that a live subscription fell in price without ending.
    format: integer
    fact: contracts
    agg: count
    where: activity = 'decreased_contract'

  - name: churn_subs
    label: Churned subscriptions
    description: Subscriptions that ended in the period.
    format: integer
    fact: contracts
    agg: count
    where: activity = 'ended_subscription'

  - name: resurrected_subs
    label: Reactivated subscriptions
    description: Subscriptions started by former customers.
    format: integer
    fact: contracts
    agg: count
    where: activity = 'resurrected_contract'

  - name: retained_subs
    label: Renewed subscriptions
    description: Subscriptions that reached their yearly renewal in the period and renewed.
    format: integer
    fact: contracts
    agg: count
    where: activity = 'renewed_contract'

  - name: plan_joined_subs
    label: Subscriptions moved into a plan
    description: Subscriptions that came from another plan.
    format: integer
    fact: contracts
    agg: count
    where: activity = 'joined_plan'

  - name: plan_left_subs
    label: Subscriptions moved out of a plan
    description: Subscriptions that went to another plan.
    format: integer
    fact: contracts
    agg: count
    where: activity = 'left_plan'

  - name: net_subs
    label: Net new subscriptions
    description: New and reactivated subscriptions, less churned ones. Changes of plan are not counted.
    format: integer
    formula: new_subs + resurrected_subs - churn_subs

  - name: total_subs
    label: Total subscriptions
    description: Live subscriptions at the end of the period.
    format: integer
    formula: cumulative(net_subs + plan_joined_subs - plan_left_subs)

  - name: gross_subs_churn
    label: Gross subscription churn
    description: >
      Subscriptions lost, with no gains set against them. A downgrade keeps its subscription and is not counted.
    format: integer
    formula: churn_subs

  - name: subscriber_growth_rate
    label: Subscription growth rate
    description: Growth of total subscriptions since the end of the previous period.
    format: percent
    formula: total_subs / prior(total_subs) - 1

  - name: subscriber_cmgr
    label: Subscription compound monthly growth
    description: The steady monthly rate that gives the growth of total subscriptions over the last 12 months.
    format: percent
    formula: power(total_subs / prior(total_subs, '12 months'), 1 / 12) - 1
