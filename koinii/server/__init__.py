"""The HTTP server. docs/serving.md describes it; `app.Application` is the whole."""
