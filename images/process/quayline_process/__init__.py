"""The `process` step: raw files become typed candidate tables and rejected rows."""
