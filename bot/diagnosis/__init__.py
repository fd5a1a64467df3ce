"""Rules over facts, one topic a file. `rules.py` runs them."""
