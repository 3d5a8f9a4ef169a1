"""Calling a model under caps, with retries and a journal. Nothing here knows what a description is."""
