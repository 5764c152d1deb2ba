"""Labelled pictures: where they come from, and the training targets made from them."""
