version: 2

models:
  - name: contract_stream
    description: One row for each thing that happened to a contract.
    columns:
      - name: customer_id
        data_tests:
          - not_null
          - relationships: { to: ref('dim_customer'), field: id }
      - name: revenue_impact
        description: US dollars a month. The activity gives the direction.
        data_tests:
          - dbt_utils.accepted_range: { min_value: 0 }

  - name: dim_customer
    description: One row for each customer.
    columns:
      - name: id
        data_tests: [unique, not_null]
      - name: segment
        data_tests:
          - accepted_values: { values: [smb, mid_market, enterprise] }
