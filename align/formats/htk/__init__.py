"""HTK's models, configurations and parameter files."""
