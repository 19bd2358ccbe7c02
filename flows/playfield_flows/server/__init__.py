"""A Prefect server for flows to report to: the configured one, or else a private one."""
