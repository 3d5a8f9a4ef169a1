"""Sampling under caps, and the statistics and search built on the samples."""
