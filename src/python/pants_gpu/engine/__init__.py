"""The Pants rules that all languages share: from a target to a plan, a bundle and a module."""
