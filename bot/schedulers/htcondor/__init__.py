"""HTCondor, from Condor 6.8 on."""
