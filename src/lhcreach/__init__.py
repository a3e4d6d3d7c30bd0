"""From one study file to SMEFT limits or the mass reach at the LHC."""
