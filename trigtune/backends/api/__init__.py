"""The `api` router and writer, on the anthropic SDK."""
