# Companies differ on whether returning customers offset churn, so both readings are here.
metrics:
  - name: gross_revenue_churn
    label: Gross MRR churn
    description: MRR lost to churn and contraction, with nothing set against it.
    format: currency:USD
    formula: churn_rr + contraction_rr

  - name: gross_revenue_churn_rate
    label: Gross MRR churn rate
    description: >
      Gross MRR churn over opening MRR. It includes losses from customers won within the period, so one minus
      this rate is not dollar retention.
    format: percent
    formula: gross_revenue_churn / prior(total_rr)

  - name: net_revenue_churn
    label: Net MRR churn
    description: >
      Gross MRR churn less expansion. Returning customers are not counted. Below 0, expansion outran the losses.
    format: currency:USD
    formula: gross_revenue_churn - expansion_rr

  - name: net_revenue_churn_rate
    label: Net MRR churn rate
    description: Net MRR churn over opening MRR. Returning customers are not counted.
    format: percent
    formula: net_revenue_churn / prior(total_rr)

  - name: net_revenue_churn_with_resurrected
    label: Net MRR churn, with reactivations
    description: Gross MRR churn less expansion and less MRR from returning customers.
    format: currency:USD
    formula: net_revenue_churn - resurrected_rr

  - name: net_revenue_churn_rate_with_resurrected
    label: Net MRR churn rate, with reactivations
    description: Net MRR churn over opening MRR, with returning customers set against the losses.
    format: percent
    formula: net_revenue_churn_with_resurrected / prior(total_rr)

  - name: quick_ratio
    label: SaaS quick ratio
    description: >
      New and expansion MRR for each dollar lost. Returning customers are not counted. Null if nothing was lost.
    format: ratio
    formula: (new_rr + expansion_rr) / gross_revenue_churn

  - name: quick_ratio_with_resurrected
    label: SaaS quick ratio, with reactivations
    description: MRR from new, expanding and returning customers for each dollar lost. Null if nothing was lost.
    format: ratio
    formula: (new_rr + expansion_rr + resurrected_rr) / gross_revenue_churn
