"""How good a model and solver are: test sets, metrics and pictures of the worst cases."""
