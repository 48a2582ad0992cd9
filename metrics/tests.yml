tests:
  - name: movements_explain_the_total
    formula: total_rr - coalesce(prior(total_rr), 0)
    equals: net_recurring_revenue + resurrected_rr + plan_transfer_rr
    grains: [month]

  - name: gross_retention_is_a_share
    formula: gross_dollar_retention
    min: 0
    max: 1
