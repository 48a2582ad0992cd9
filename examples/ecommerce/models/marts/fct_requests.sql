-- Each request with its place in the catalog: that of its product, or the category or department that its page lists.
select
    requests.request_id,
    requests.address,
    requests.requested_at,
    requests.path,
    requests.action,
    requests.product_id,
    products.product_name as product,
    categories.category_name as category,
    departments.department_name as department
from {{ ref('stg_requests') }} as requests
left join {{ ref('products') }} as products on products.product_id = requests.product_id
left join {{ ref('categories') }} as listed_category on listed_category.category_name = requests.category_name
left join {{ ref('departments') }} as listed_department on listed_department.department_name = requests.department_name
left join {{ ref('categories') }} as categories
    on categories.category_id = coalesce(products.category_id, listed_category.category_id)
left join {{ ref('departments') }} as departments
    on departments.department_id = coalesce(categories.department_id, listed_department.department_id)
