"""One module a dataset, with `settings(base_url) -> variables` and `respond(request) -> Response`."""
