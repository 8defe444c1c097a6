"""The rewrites that spend a budget: widening a loop, and tiling a nest. docs/budgets.md says what each builds."""
