version: 2

seeds:
  - name: customers
    description: Synthetic customers of a B2B software company, written by generate.mjs.

  - name: contract_changes
    description: >
      Synthetic contract terms, written by generate.mjs. Each row is a customer's whole contract from
      effective_at on. An amount of 0 ends it, and unchanged terms renew it. A change takes effect before the
      customer's next one is agreed. Amounts are US dollars a month, and times are UTC.

  - name: trials
    description: >
      Synthetic free trials, written by generate.mjs. An account that buys keeps its id as a customer.
