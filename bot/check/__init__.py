"""Rules over a submit file that has not run yet."""
