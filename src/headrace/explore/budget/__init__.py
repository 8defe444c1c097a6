"""Chooses by formula how to spend a budget, or how to fold a design until it fits one."""
