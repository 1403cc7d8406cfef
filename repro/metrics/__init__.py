"""Structure differences, KL and significance tests."""
