"""The papers' benchmarks: data preparation, splits, K-shot draws, training recipes and tables."""
