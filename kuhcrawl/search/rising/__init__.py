"""What many more sites write about, or link to, than in the weeks before.

`posts.py` reads a period's posts, `mentions.py` finds their words and names, `surprise.py` says which of them rise,
`choosing.py` makes short lists, and `door.py` shows them to an audience. `trends.py` calls these steps.
"""
