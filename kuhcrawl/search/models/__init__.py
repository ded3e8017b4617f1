"""The two models: the embedder turns a text into a vector, and the cross-encoder judges a passage as an answer."""
