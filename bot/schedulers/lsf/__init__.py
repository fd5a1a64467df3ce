"""IBM Spectrum LSF, and its earlier names."""
