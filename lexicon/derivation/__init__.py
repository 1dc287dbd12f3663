"""English words made from other words: endings, compounds, respellings and fragments."""
