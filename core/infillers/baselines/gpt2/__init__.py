"""`atip` and `ilm`, which are GPT-2 with an adapter."""
