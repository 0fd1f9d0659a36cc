"""The `publish` step: a passed candidate becomes the files that people use."""
