"""`make comparison`: the default model and its peers, cross-validated at equal CPU time."""
