"""Find, read, check, split and draft query sets."""
