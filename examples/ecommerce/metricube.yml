# The shop's days. Each line of the log has its own offset, so the server can be anywhere.
timezone: America/New_York
