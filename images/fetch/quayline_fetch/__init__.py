"""The `fetch` step: a source becomes the bytes as served, with their provenance."""
