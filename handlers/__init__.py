"""The channels: their events in, their markup out."""
