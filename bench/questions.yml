# Added to the benchmark project once its build has been timed. Nothing of this fact is built ahead.
facts:
  - name: activity
    model: contract_stream
    anchor_date: activity_ts
    joins:
      - { model: dim_customer, keys: { customer_id: id } }
    dimensions:
      segment: dim_customer.segment
    grains: []
    slices: []

metrics:
  - name: customers
    fact: activity
    agg: count_distinct
    expr: customer_id
