# These follow each customer's own MRR. A slice sees only its own rows, so by plan, a change of plan is a loss.
metrics:
  - name: gross_dollar_retention
    label: Gross dollar retention
    description: >
      Of the MRR of the customers present at the start of the period, the share that they still paid at its end.
      No customer counts for more than they started with.
    format: percent
    fact: contracts
    retention:
      <<: &customer_mrr
        entity: customer_id
        balance: >-
          case
            when activity in ('started_subscription', 'expanded_contract', 'resurrected_contract', 'joined_plan')
              then revenue_impact
            when activity in ('decreased_contract', 'ended_subscription', 'left_plan') then -revenue_impact
          end
      cohort: present_at_start
      value: gross_rate

  - name: net_dollar_retention
    label: Net dollar retention
    description: >
      What the customers present at the start of the period paid at its end, over what they paid at its start.
      Expansion counts; customers won within the period do not.
    format: percent
    fact: contracts
    retention: { <<: *customer_mrr, cohort: present_at_start, value: net_rate }

  - name: logo_retention
    label: Logo retention
    description: Of the customers present at the start of the period, the share that were customers at its end.
    format: percent
    fact: contracts
    retention: { <<: *customer_mrr, cohort: present_at_start, value: active_rate }

  - name: logo_churn_rate
    label: Logo churn rate
    description: Of the customers present at the start of the period, the share that were gone at its end.
    format: percent
    formula: 1 - logo_retention

  - name: cohort_retention
    label: Cohort retention
    description: >
      Of the customers whose first contract started in the period, the share that were customers at the end of the
      next one. Its cohort table follows them further.
    format: percent
    fact: contracts
    where: activity not in ('signed_increase', 'announced_decrease')
    retention: { <<: *customer_mrr, cohort: first_seen, after: 1, value: active_rate }

  - name: active_customers
    label: Active customers
    description: Customers with a live contract at the end of the period. Each has one subscription.
    format: integer
    formula: total_subs

  - name: arpa
    label: Average revenue per account
    description: Total MRR over active customers, at the end of the period.
    format: currency:USD
    formula: total_rr / active_customers
