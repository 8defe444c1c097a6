"""Nests of counted loops as spaces of iterations, mostly for the rewrites that a budget pays for."""
