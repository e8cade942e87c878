"""Projections learn a linear map from feature vectors to fewer dimensions."""
