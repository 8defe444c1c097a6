"""Nests of counted loops as spaces of iterations, for the rewrites that a budget pays for."""
