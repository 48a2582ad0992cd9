# The benchmark's metrics. Some formulas are here to load the engine; metrics/ has the ones to copy.
facts:
  - name: contracts
    model: contract_stream
    anchor_date: activity_ts
    joins:
      - { model: dim_customer, keys: { customer_id: id } }
    dimensions:
      plan_type: plan_type
      segment: dim_customer.segment
      channel: dim_customer.channel
      country: dim_customer.country
      cohort: dim_customer.cohort

metrics:
  - name: new_rr
    fact: contracts
    agg: sum
    expr: revenue_impact
    where: activity = 'started_subscription'
  - name: expansion_rr
    fact: contracts
    agg: sum
    expr: revenue_impact
    where: activity = 'expanded_contract'
  - name: contraction_rr
    fact: contracts
    agg: sum
    expr: revenue_impact
    where: activity = 'decreased_contract'
  - name: churn_rr
    fact: contracts
    agg: sum
    expr: revenue_impact
    where: activity = 'ended_subscription'
  - name: resurrected_rr
    fact: contracts
    agg: sum
    expr: revenue_impact
    where: activity = 'resurrected_contract'
  - name: retained_rr
    fact: contracts
    agg: sum
    expr: revenue_impact
    where: activity = 'active_on_subscription'
  - name: new_subs
    fact: contracts
    agg: count
    where: activity = 'started_subscription'
  - name: expansion_subs
    fact: contracts
    agg: count
    where: activity = 'expanded_contract'
  - name: contraction_subs
    fact: contracts
    agg: count
    where: activity = 'decreased_contract'
  - name: churn_subs
    fact: contracts
    agg: count
    where: activity = 'ended_subscription'
  - name: resurrected_subs
    fact: contracts
    agg: count
    where: activity = 'resurrected_contract'
  - name: retained_subs
    fact: contracts
    agg: count
    where: activity = 'active_on_subscription'
  - name: net_recurring_revenue
    formula: new_rr + expansion_rr - contraction_rr - churn_rr
  - name: total_rr
    formula: cumulative(net_recurring_revenue + resurrected_rr)
  - name: committed_rr
    formula: next(total_rr)
  - name: gross_revenue_churn
    formula: churn_rr + contraction_rr
  - name: gross_revenue_churn_rate
    formula: gross_revenue_churn / prior(total_rr)
  - name: gross_dollar_retention
    formula: 1 - gross_revenue_churn_rate
  - name: net_revenue_churn
    formula: gross_revenue_churn - expansion_rr
  - name: net_revenue_churn_rate
    formula: net_revenue_churn / prior(total_rr)
  - name: net_dollar_retention
    formula: 1 - net_revenue_churn_rate
  - name: quick_ratio
    formula: (new_rr + expansion_rr) / gross_revenue_churn
  - name: revenue_growth_rate
    formula: total_rr / prior(total_rr) - 1
  - name: revenue_cmgr
    formula: power(total_rr / prior(total_rr, '12 months'), 1 / 12) - 1
  - name: net_subs
    formula: new_subs + resurrected_subs - churn_subs
  - name: total_subs
    formula: cumulative(net_subs)
  - name: gross_subs_churn
    formula: churn_subs + contraction_subs
  - name: subscriber_growth_rate
    formula: total_subs / prior(total_subs) - 1
  - name: subscriber_cmgr
    formula: power(total_subs / prior(total_subs, '12 months'), 1 / 12) - 1
