"""Deckhouse's `OpenStackClusterConfiguration`: the machines of one cluster."""
