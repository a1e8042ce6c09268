"""The `hyperskin` command: parse, call, print."""
