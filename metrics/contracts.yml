facts:
  - name: contracts
    model: contract_stream
    anchor_date: '"timestamp"'
    joins:
      - { model: dim_customer, keys: { customer_id: id } }
    dimensions:
      plan_type:
        expr: plan_type
        label: Plan
        description: The plan that the contract was on. A change of plan moves the contract from one to the other.
      segment:
        expr: dim_customer.segment
        description: The customer's size.
      channel:
        expr: dim_customer.channel
        description: How the customer was first won.
      cohort:
        expr: dim_customer.cohort
        description: The month in which the customer's first contract started.
    details:
      customer_id: customer_id
      activity: activity
    slices: [[plan_type], [segment], [channel], [cohort], [plan_type, segment], [channel, segment]]
