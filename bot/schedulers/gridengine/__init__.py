"""Grid Engine: Sun, Son of, Univa or Altair, and Open Cluster Scheduler."""
