"""Every rule, declared once, in a TOML file for each topic. `rule_list.py` reads them."""
