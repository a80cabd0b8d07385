"""Reads Terraform configurations and plans into plain values, and runs the binary."""
