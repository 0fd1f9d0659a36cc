"""The `dbt` step: SQL models and their tests turn staged postings into candidate tables."""
