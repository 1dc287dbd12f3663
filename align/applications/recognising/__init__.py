"""Recognising speech over a word loop or a small grammar."""
