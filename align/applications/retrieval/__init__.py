"""Ranking recordings by what is said in them, as in Video Mail Retrieval (Jones, Foote, Spärck Jones and Young)."""
