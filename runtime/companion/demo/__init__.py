"""Three simulated weeks for one person, through all five charts. Each language has a script in TOML."""
