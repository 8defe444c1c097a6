"""Proofs of rewrite rules and of hardware blocks. docs/testing.md says how to run them."""
