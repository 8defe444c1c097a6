"""What surrounds a design on a board, and the tools that build and load that: see docs/boards.md."""
