"""Carries out a roll, between Terraform, the cloud and the user's health command."""
