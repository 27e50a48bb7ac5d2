"""Raw and enhanced pairs of single frames, with their time and place."""
