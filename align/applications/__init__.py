"""Uses of the models and the search other than forced alignment. Aligning imports none of them."""
