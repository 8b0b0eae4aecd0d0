"""Results as plain JSON, and back: one `Result` for each type that the Python API returns."""
