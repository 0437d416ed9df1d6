"""Tell whether two samples come from the same distribution, how far apart they are, and where."""
