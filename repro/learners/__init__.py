"""Structure learners, one algorithm a file."""
