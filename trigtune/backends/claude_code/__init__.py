"""The `claude-code` router and writer."""
