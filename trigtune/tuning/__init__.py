"""The statistics, the rewriter and the search that are built on samples."""
