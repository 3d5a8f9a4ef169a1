"""The only doors to a model: routers and writers."""
