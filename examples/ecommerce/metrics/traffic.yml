facts:
  - name: requests
    model: fct_requests
    anchor_date: requested_at
    dimensions:
      department:
        description: Null for pages outside the catalog, such as the checkout, and for unlisted products.
      category:
        description: Null where the department is, and for a department's own page.
      product:
        description: The product that was viewed or added.
      action:
        description: One of view_product, add_to_cart, checkout and browse.
    details:
      request_id: request_id
      path: path
    slices: [[department], [category], [action]]

metrics:
  - name: page_requests
    label: Page requests
    description: Successful requests, without those for images, scripts and other assets.
    format: integer
    fact: requests
    agg: count

  - name: visitors
    label: Visitors
    description: Different addresses. One visitor can be in several slices and periods, so these do not add up.
    format: integer
    fact: requests
    agg: count_distinct
    expr: address

  - name: product_views
    label: Product views
    description: Requests for a product's page.
    format: integer
    fact: requests
    agg: count
    where: action = 'view_product'

  - name: checkouts
    label: Checkouts
    description: Requests for the checkout. They name no product, and so have no department.
    format: integer
    fact: requests
    agg: count
    where: action = 'checkout'
