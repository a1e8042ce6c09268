"""`make bench`: our speed against the peers, and that of the commands from a cold start."""
