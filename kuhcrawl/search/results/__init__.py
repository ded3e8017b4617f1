"""From the matches of a search to what is shown: hits, sections, snippets, counts and related topics."""
