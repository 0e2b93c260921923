"""Tables of cases, by family. Each has a recording of the same name."""
