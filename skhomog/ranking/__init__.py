"""Learn a score that ranks one sample above the other."""
