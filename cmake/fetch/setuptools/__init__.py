"""Stands in for setuptools while pip downloads a pinned source archive, so that none of its code runs."""
