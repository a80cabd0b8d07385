"""One short file for each topology. Copy one as the start of your own."""
