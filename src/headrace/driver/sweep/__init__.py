"""`headrace sweep`: one project, built and measured at many budgets, clocks and seeds."""
