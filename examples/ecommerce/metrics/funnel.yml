# A later step is credited to the last product view that led to it, and so to that view's period and department.
metrics:
  - name: viewers
    label: Viewed a product
    description: Visitors who viewed a product.
    format: integer
    fact: requests
    agg: count_distinct
    expr: address
    where: action = 'view_product'

  - name: viewers_who_added
    label: Viewed and added to cart
    description: Visitors who viewed a product, and added an item to their cart within 2 hours.
    format: integer
    fact: requests
    where: action = 'view_product'
    conversion:
      entity: address
      within: 2 hours
      steps:
        - { where: action = 'add_to_cart' }

  - name: viewers_who_checked_out
    label: Viewed, added and checked out
    description: Visitors who viewed a product, added an item and checked out, in that order and within 2 hours.
    format: integer
    fact: requests
    where: action = 'view_product'
    conversion:
      entity: address
      within: 2 hours
      steps:
        - { where: action = 'add_to_cart' }
        - { where: action = 'checkout' }

  - name: view_to_cart_rate
    label: View-to-cart rate
    description: The share of viewers who added an item.
    format: percent
    formula: viewers_who_added / viewers

  - name: view_to_checkout_rate
    label: View-to-checkout rate
    description: The share of viewers who added an item and checked out.
    format: percent
    formula: viewers_who_checked_out / viewers

tests:
  - { name: the_funnel_narrows, formula: viewers_who_added - viewers_who_checked_out, min: 0 }
