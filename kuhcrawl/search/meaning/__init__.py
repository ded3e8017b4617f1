"""Search by meaning (KUHCRAWL_MEANING=1). The vectors that it compares are made in `index/vectors.py`."""
