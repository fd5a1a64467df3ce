"""All that knows one scheduler's formats, a folder each. `contract.py` says what a folder offers."""
