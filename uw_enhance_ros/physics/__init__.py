"""Light in water: priors that read it from a picture, and a simulator that adds it to one."""
