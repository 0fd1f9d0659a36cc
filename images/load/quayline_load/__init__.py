"""The `load` step: what is published goes to PostgreSQL."""
