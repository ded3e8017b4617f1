"""For analysts: reports and exports. Reads through `store`, and changes nothing."""
