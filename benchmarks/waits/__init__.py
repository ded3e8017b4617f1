"""How long users wait, beside an older checkout."""
