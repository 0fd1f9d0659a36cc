"""The `enrich` step: each sale gains its area, and its home's history."""
