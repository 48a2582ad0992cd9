facts:
  - name: trials
    model: trials
    anchor_date: started_at
    dimensions:
      segment:
        description: The account's size.
      channel:
        description: How the account was won.
    details:
      account_id: account_id

metrics:
  - name: trials_started
    label: Trials started
    description: Accounts that started a free trial in the period.
    format: integer
    fact: trials
    agg: count_distinct
    expr: account_id

  - name: trials_converted
    label: Trials converted
    description: >
      Accounts that started a trial in the period and their first contract within 45 days of it. The last 45 days
      can still rise.
    format: integer
    fact: trials
    conversion:
      entity: account_id
      within: 45 days
      steps:
        - { fact: contracts, entity: customer_id, where: activity = 'started_subscription' }

  - name: trial_conversion_rate
    label: Trial-to-paid conversion
    description: The share of the period's trials that converted.
    format: percent
    formula: trials_converted / trials_started
