timezone: Europe/Berlin
access:
  jwt: { secret_env: TEST_JWT_SECRET }
  row_filters: { region: regions }
  all_rows_for: [board]
