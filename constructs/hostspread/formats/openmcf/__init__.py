"""OpenMCF (now Planton) manifests: each is one cloud resource, and they refer to each other by name."""
