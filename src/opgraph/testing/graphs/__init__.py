"""Random graphs, rich in the patterns that plans rewrite, and the check that every way of running one agrees."""
