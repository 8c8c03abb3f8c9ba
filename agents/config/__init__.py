"""From a TOML file and the environment to a team."""
