"""Subcommands of `roombox`, found through entry points. Each imports PyTorch only once it runs."""
