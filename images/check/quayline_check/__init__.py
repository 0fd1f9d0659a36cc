"""The `check` step: a candidate, held to its schema and to what is published, gets a verdict."""
