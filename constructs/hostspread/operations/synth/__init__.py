"""`hostspread synth`: a whole stack from files, with its settings and the care of its state."""
