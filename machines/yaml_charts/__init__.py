"""Charts that are written in YAML. `building` makes an ordinary chart class of one."""
