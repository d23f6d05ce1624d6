"""Functions, blocks, edges and calls, and how they nest and dominate one another."""
