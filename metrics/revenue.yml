# Monthly recurring revenue (MRR): how it moved, and where it stands.
metrics:
  - name: new_rr
    label: New MRR
    description: MRR from customers whose first contract started in the period.
    format: currency:USD
    fact: contracts
    agg: sum
    expr: revenue_impact
    where: activity = 'started_subscription'

  - name: expansion_rr
    label: Expansion MRR
    description: MRR added by live customers, through more seats or a dearer plan.
    format: currency:USD
    fact: contracts
    agg: sum
    expr: revenue_impact
    where: activity = 'expanded_contract'

  - name: contraction_rr
    label: Contraction MRR
    description: MRR given up by customers who stayed, through fewer seats or a cheaper plan.
    format: currency:USD
    fact: contracts
    agg: sum
    expr: revenue_impact
    where: activity = 'decreased_contract'

  - name: churn_rr
    label: Churned MRR
    description: MRR of contracts that ended in the period, counted when they end and not when notice is given.
    format: currency:USD
    fact: contracts
    agg: sum
    expr: revenue_impact
    where: activity = 'ended_subscription'

  - name: resurrected_rr
    label: Reactivation MRR
    description: MRR from former customers who came back.
    format: currency:USD
    fact: contracts
    agg: sum
    expr: revenue_impact
    where: activity = 'resurrected_contract'

  - name: retained_rr
    label: Renewed MRR
    description: >
      MRR of contracts that reached their yearly renewal in the period and renewed. It does not move total MRR.
    format: currency:USD
    fact: contracts
    agg: sum
    expr: revenue_impact
    where: activity = 'renewed_contract'

  - name: plan_joined_rr
    label: MRR moved into a plan
    description: MRR that customers brought from another plan, at the old price.
    format: currency:USD
    fact: contracts
    agg: sum
    expr: revenue_impact
    where: activity = 'joined_plan'

  - name: plan_left_rr
    label: MRR moved out of a plan
    description: MRR that customers took to another plan, at the old price.
    format: currency:USD
    fact: contracts
    agg: sum
    expr: revenue_impact
    where: activity = 'left_plan'

  - name: net_recurring_revenue
    label: Net new MRR
    description: New and expansion MRR, less contraction and churn. Returning customers are not counted.
    format: currency:USD
    formula: new_rr + expansion_rr - contraction_rr - churn_rr

  - name: plan_transfer_rr
    label: Net MRR moved between plans
    description: What a plan gained from other plans. It is 0 unless sliced by plan.
    format: currency:USD
    formula: plan_joined_rr - plan_left_rr

  - name: total_rr
    label: Total MRR
    description: MRR of all live contracts at the end of the period.
    format: currency:USD
    formula: cumulative(net_recurring_revenue + resurrected_rr + plan_transfer_rr)

  - name: revenue_growth_rate
    label: MRR growth rate
    description: Growth of total MRR since the end of the previous period.
    format: percent
    formula: total_rr / prior(total_rr) - 1

  - name: revenue_cmgr
    label: MRR compound monthly growth
    description: The steady monthly rate that gives the growth of total MRR over the last 12 months.
    format: percent
    formula: power(total_rr / prior(total_rr, '12 months'), 1 / 12) - 1
