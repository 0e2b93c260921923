"""Translations of TensorFlow's ops. Every module here is imported, and registers its own with `translates`."""
