"""Matrix: its events in, HTML notices and reactions out."""
