"""Pure functions over frozen values: zones, Nova's rules, verdicts, survival and disruption."""
