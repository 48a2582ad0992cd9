version: 2

models:
  - name: stg_log_lines
    description: One row for each line of the log.

  - name: stg_requests
    description: One row for each successful request for a page.
    columns:
      - name: request_id
        description: The file and the line.
        data_tests: [unique, not_null]
      - name: address
        data_tests: [not_null]
      - name: requested_at
        data_tests: [not_null]
      - name: action
        data_tests:
          - not_null
          - accepted_values: { values: [view_product, add_to_cart, checkout, browse] }

  - name: stg_prices
    description: One row for each product that has a price.
    columns:
      - name: product_id
        data_tests: [unique, not_null]
      - name: price
        description: US dollars.
        data_tests:
          - dbt_utils.accepted_range: { min_value: 0 }

  - name: unparsable_lines
    description: One row for each line that is in no metric because it cannot be read.

  - name: fct_requests
    description: One row for each successful request for a page, with its product, category and department.
    columns:
      - name: request_id
        data_tests: [unique]

  - name: mart_daily_revenue
    description: One row for each day and product that was added to a cart.
    data_tests:
      - dbt_utils.unique_combination_of_columns: { combination_of_columns: [day, product_id] }
    columns:
      - name: day
        description: In the project's time zone.
        data_tests: [not_null]
      - name: potential_revenue
        description: US dollars, at the listed price, whether or not the items were bought.
        data_tests: [not_null]
