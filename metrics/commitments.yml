# What has been agreed, whether or not it has taken effect.
metrics:
  - name: signed_rr
    label: Signed MRR
    description: New, expansion and reactivation MRR, counted on the day it is signed.
    format: currency:USD
    fact: contracts
    agg: sum
    expr: revenue_impact
    where: activity = 'signed_increase'

  - name: announced_rr
    label: Announced MRR losses
    description: Churn and contraction, counted on the day notice is given.
    format: currency:USD
    fact: contracts
    agg: sum
    expr: revenue_impact
    where: activity = 'announced_decrease'

  - name: pending_increase_rr
    label: MRR signed, not yet live
    description: Signed MRR that has not started by the end of the period.
    format: currency:USD
    formula: cumulative(signed_rr - new_rr - expansion_rr - resurrected_rr)

  - name: pending_decrease_rr
    label: MRR under notice
    description: Announced churn and contraction that have not taken effect by the end of the period.
    format: currency:USD
    formula: cumulative(announced_rr - churn_rr - contraction_rr)

  - name: committed_rr
    label: Committed MRR
    description: >
      Total MRR, plus what is signed and not yet live, less what is under notice. It uses only what was known at
      the end of the period.
    format: currency:USD
    formula: total_rr + pending_increase_rr - pending_decrease_rr
