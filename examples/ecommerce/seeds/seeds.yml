version: 2

seeds:
  - name: departments
    description: Synthetic departments, written by generate.mjs.
    columns:
      - name: department_id
        data_tests: [unique, not_null]
      - name: department_name
        description: A department's page is found by this name.
        data_tests: [unique, not_null]

  - name: categories
    description: Synthetic categories, written by generate.mjs.
    columns:
      - name: category_id
        data_tests: [unique, not_null]
      - name: category_name
        description: A category's page is found by this name.
        data_tests: [unique, not_null]
      - name: department_id
        data_tests:
          - relationships: { to: ref('departments'), field: department_id }

  - name: products
    description: Synthetic products, written by generate.mjs.
    columns:
      - name: product_id
        data_tests: [unique, not_null]
      - name: category_id
        data_tests:
          - relationships: { to: ref('categories'), field: category_id }

  - name: product_prices
    description: Synthetic prices in US dollars, written by generate.mjs. The list need not match the products.
