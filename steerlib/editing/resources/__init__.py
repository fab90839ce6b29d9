"""Corpus statistics that editors use, stored beside a classifier."""
