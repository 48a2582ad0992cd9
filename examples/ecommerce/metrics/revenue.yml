facts:
  - name: carts
    model: mart_daily_revenue
    anchor_date: day
    dimensions:
      department:
        description: Null for unlisted products.
      category:
        description: Null for unlisted products.
      product:
        description: The product that was added.
    details:
      product_id: product_id
    slices: [[department], [category]]

metrics:
  - name: potential_revenue
    label: Potential revenue
    description: The listed price of all items added to carts, whether or not they were bought.
    format: currency:USD
    fact: carts
    agg: sum
    expr: potential_revenue

  - name: items_added
    label: Items added
    description: Items added to carts, with or without a price.
    format: integer
    fact: carts
    agg: sum
    expr: items_added

  - name: unpriced_items
    label: Items without a price
    description: Items added that are not in the price list, and so are missing from potential revenue.
    format: integer
    fact: carts
    agg: sum
    expr: unpriced_items

  - name: average_item_price
    label: Average item price
    description: The mean price of the items added that have one.
    format: currency:USD
    formula: potential_revenue / (items_added - unpriced_items)
