"""The three stages of semantic transfer, and distillation."""
