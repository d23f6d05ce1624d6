"""Counts and chains. A statistic counts a batch, merges counts and finishes them (`counting`)."""
